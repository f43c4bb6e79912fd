//! How a piece of an array gets from the host to where a lane runs it, and back.

use super::spare::{LARGE, SMALL, Staging};
use crate::data::{Memory, host};
use crate::pipeline::{Role, Run, Target};
use crate::{Device, Result, cpu};
use smallvec::SmallVec;
use std::alloc::Layout;

/// What a GPU gives any buffer.
const ALIGNMENT: usize = 256;

/// The way of one array, with the addresses along it.
#[derive(Clone, Copy)]
pub enum Route {
    /// The CPU uses it where it is.
    None,
    /// The driver copies between it and the device's memory: at full speed if it is pinned.
    Direct { device: usize },
    /// It goes through pinned memory to the device's.
    Staged { pinned: usize, device: usize },
    /// It is copied to host memory that the run uses. For a short one, that saves a GPU two transfers.
    Aside { host: usize },
}

impl Route {
    /// Where the run finds the piece that is at `own` on the host.
    pub fn address(self, own: usize) -> usize {
        match self {
            Self::None => own,
            Self::Direct { device } | Self::Staged { device, .. } => device,
            Self::Aside { host } => host,
        }
    }

    /// Starts to bring `size` bytes from `own` to the run.
    ///
    /// # Safety
    ///
    /// The route must have room for them, and they must stay valid until `queue` has been waited for.
    pub unsafe fn send(self, queue: &Device, own: usize, size: usize) -> Result<()> {
        // SAFETY: the caller vouches for the bytes and the room.
        unsafe {
            if let Self::Staged { pinned: to, .. } | Self::Aside { host: to } = self {
                host::<u8>(to).copy_from_nonoverlapping(host(own), size);
            }
            match (self.transfer(own), queue.queue()) {
                (Some((from, to)), Some(queue)) => queue.stream.start_upload(from, to, size),
                _ => Ok(()),
            }
        }
    }

    /// Starts to bring `size` bytes back. After a wait, [`deliver`](Self::deliver) completes that.
    ///
    /// # Safety
    ///
    /// As for [`send`](Self::send), and the bytes at `own` must be the caller's to write.
    pub unsafe fn fetch(self, queue: &Device, own: usize, size: usize) -> Result<bool> {
        let (Some((to, from)), Some(queue)) = (self.transfer(own), queue.queue()) else {
            return Ok(false);
        };
        // SAFETY: the caller vouches for both ranges.
        unsafe { queue.stream.start_download(from, to, size) }.map(|()| true)
    }

    /// # Safety
    ///
    /// As for [`fetch`](Self::fetch), whose copy must have ended.
    pub unsafe fn deliver(self, own: usize, size: usize) {
        // SAFETY: the caller vouches for both ranges.
        unsafe {
            match self {
                // The other lanes have the other cores.
                Self::Staged { pinned, .. } => {
                    host::<u8>(own).copy_from_nonoverlapping(host(pinned), size)
                }
                Self::Aside { host: from } => cpu::copy(host(from), host(own), size),
                _ => {}
            }
        }
    }

    /// The host's and the device's end of what the driver copies.
    fn transfer(self, own: usize) -> Option<(usize, usize)> {
        match self {
            Self::Direct { device } => Some((own, device)),
            Self::Staged { pinned, device } => Some((pinned, device)),
            _ => None,
        }
    }
}

/// The route of each input and target of a run, and the memory along them.
pub struct Routes {
    pub inputs: SmallVec<[Route; 4]>,
    pub targets: SmallVec<[Route; 4]>,
    /// On the lane's device.
    pub memory: Memory,
    _staging: Option<Staging>,
}

/// An array that may need a route.
#[derive(Clone, Copy)]
struct Need {
    address: usize,
    /// Rounded up to the alignment.
    size: usize,
    /// Whether the run reads or writes each element once, in order.
    streams: bool,
}

impl Routes {
    /// For pieces of up to `len` elements of `run`. Bins need none if they are `unfinished`.
    pub fn new(run: &Run, queue: &Device, len: usize, unfinished: bool) -> Result<Self> {
        let on_gpu = queue.is_gpu();
        let given = run.inputs.iter().chain(&run.destinations).map(|view| view.memory.align());
        let align = given.fold(ALIGNMENT.max(run.new_align), usize::max);
        let need = |address, size: usize, streams| Need {
            address,
            size: size.next_multiple_of(align),
            streams,
        };
        let inputs = run
            .inputs
            .iter()
            .map(|view| on_gpu.then(|| need(view.address, len * view.element_size, true)));
        let targets = run.targets.iter().map(|target| match target.role {
            Role::Column { element_size, filtered } => {
                (on_gpu || filtered).then(|| need(target.address, len * element_size, true))
            }
            _ => (!unfinished && target.cell.is_none())
                .then(|| need(target.address, target.size, false)),
        });
        let needs: SmallVec<[_; 8]> = inputs.chain(targets).collect();
        let (inputs, targets) = needs.split_at(run.inputs.len());
        let sum = |needs: &[Option<Need>], counts: &dyn Fn(&Need) -> bool| -> usize {
            needs.iter().flatten().filter(|need| counts(need)).map(|need| need.size).sum()
        };

        let streamed = sum(&needs, &|need| need.streams);
        let small = (on_gpu && align == ALIGNMENT && (1..=SMALL.size).contains(&streamed))
            .then(|| SMALL.take(queue))
            .flatten();
        let mapped = small.as_ref().map(|block| block.address);
        let stages = |need: &Need| {
            need.streams
                && mapped.is_none()
                && queue.queue().is_some_and(|queue| !queue.gpu().is_pinned(need.address))
        };
        // The outputs take the place of the inputs, which by then are on the device.
        let staged = sum(inputs, &stages).max(sum(targets, &stages));
        let large = (1..=LARGE.size).contains(&staged).then(|| LARGE.take(queue)).flatten();

        let size = sum(&needs, &|need| !need.streams || mapped.is_none());
        let memory =
            Memory::new(queue, size, Layout::from_size_align(1, align).expect("a power of two"))?;
        let (mut next, mut next_mapped) = (memory.address, mapped);
        let mut routes = |needs: &[Option<Need>]| {
            let mut next_pinned = large.as_ref().map(|block| block.address);
            let route = |need: &Option<Need>| {
                let Some(need) = need else { return Route::None };
                let take = |next: &mut usize| std::mem::replace(next, *next + need.size);
                match (&mut next_mapped, &mut next_pinned) {
                    (Some(next), _) if need.streams => Route::Aside { host: take(next) },
                    (_, Some(pinned)) if stages(need) => {
                        Route::Staged { pinned: take(pinned), device: take(&mut next) }
                    }
                    _ if on_gpu => Route::Direct { device: take(&mut next) },
                    _ => Route::Aside { host: take(&mut next) },
                }
            };
            needs.iter().map(route).collect()
        };
        let (inputs, targets) = (routes(inputs), routes(targets));
        Ok(Self { inputs, targets, memory, _staging: small.or(large) })
    }
}

fn element_size(target: &Target) -> Option<usize> {
    if let Role::Column { element_size, .. } = target.role { Some(element_size) } else { None }
}

/// The bytes that a run reads for each element, or those that it writes if they are more.
pub fn width(run: &Run) -> usize {
    let read: usize = run.inputs.iter().map(|view| view.element_size).sum();
    read.max(run.targets.iter().filter_map(element_size).sum())
}
