//! An array of different subsystems as an enum with unit, tuple and struct variants; a C-like enum cast.

#[gpu_ops::gpu]
mod code {
    #[derive(Clone, Copy)]
    enum Element {
        Marker,
        Drift(f32),
        Lens { focal: f32 },
        Slit { lo: f32, hi: f32 },
    }

    #[derive(Clone, Copy, PartialEq)]
    enum Fate {
        Alive = 1,
        LostLow = 10,
        LostHigh,
    }

    const LINE: [Element; 6] = [
        Element::Drift(0.4),
        Element::Lens { focal: 0.3 },
        Element::Slit { lo: -0.02, hi: 0.03 },
        Element::Marker,
        Element::Drift(1.1),
        Element::Slit { lo: -0.03, hi: 0.03 },
    ];

    pub fn case(x: f32) -> f32 {
        let (mut y, mut slope, mut fate) = (x, 0.01, Fate::Alive);
        for element in &LINE {
            match *element {
                Element::Drift(length) => y += slope * length,
                Element::Lens { focal } => slope -= y / focal,
                Element::Slit { lo, .. } if y < lo => fate = Fate::LostLow,
                Element::Slit { hi, .. } if y > hi => fate = Fate::LostHigh,
                Element::Slit { .. } | Element::Marker => {}
            }
            if fate != Fate::Alive {
                break;
            }
        }
        y + fate as i32 as f32
    }
}

const INPUTS: &[f32] = &[0.0, 0.005, -0.005, 0.02, -0.02, 0.027, -0.025, 1.0, f32::NEG_INFINITY];

crate::case!(exact, f32 => f32);
