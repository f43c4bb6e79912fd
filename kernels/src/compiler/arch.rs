//! GPU architectures, and which of them a build embeds.

use crate::Error;
use std::{env, fmt};

/// A compute capability, as ten times its major number plus its minor one. It displays as `sm_90`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arch(pub u32);

impl Arch {
    /// Their PTX serves every other GPU from Turing up.
    pub const DEFAULT: [Self; 2] = [Self(75), Self(90)];

    /// The skeletons need the threads of a warp to make progress independently.
    const OLDEST: Self = Self(70);

    /// Those that `GPU_OPS_ARCH` lists, oldest first, or else the default ones.
    pub fn configured() -> Result<Vec<Self>, Error> {
        Self::list(&env::var_os("GPU_OPS_ARCH").unwrap_or_default().to_string_lossy())
    }

    fn list(text: &str) -> Result<Vec<Self>, Error> {
        let parse = |name: &str| {
            let number = name.strip_prefix("sm_").unwrap_or(name).replace('.', "");
            number.parse().ok().map(Self).filter(|&arch| arch >= Self::OLDEST)
        };
        let names = text.split([',', ';', ' ']).filter(|name| !name.is_empty());
        let archs: Option<Vec<_>> = names.map(parse).collect();
        let mut archs = archs.ok_or_else(|| Error::BadArch(text.to_owned()))?;
        archs.sort_unstable();
        archs.dedup();
        Ok(if archs.is_empty() { Self::DEFAULT.to_vec() } else { archs })
    }

    /// Whether a cubin for this architecture runs on `gpu`.
    pub fn runs_on(self, gpu: Self) -> bool {
        self.0 / 10 == gpu.0 / 10 && self <= gpu
    }

    /// Whether code compiled for it waits for the kernel before it by itself. Only such code may be
    /// launched with programmatic stream serialisation.
    pub fn can_overlap(self) -> bool {
        self >= Self(90)
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_take_the_usual_spellings_and_refuse_the_rest() {
        assert_eq!(Arch::list("sm_90, 8.6;120 90"), Ok(vec![Arch(86), Arch(90), Arch(120)]));
        assert_eq!(Arch::list(""), Ok(Arch::DEFAULT.to_vec()));
        for text in ["hopper", "sm_61", "90,-G"] {
            assert_eq!(Arch::list(text), Err(Error::BadArch(text.to_owned())));
        }
    }

    #[test]
    fn a_cubin_runs_on_later_minor_versions_only() {
        assert!(Arch(80).runs_on(Arch(86)));
        assert!(!Arch(86).runs_on(Arch(80)));
        assert!(!Arch(80).runs_on(Arch(90)));
    }
}
