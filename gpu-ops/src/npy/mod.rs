//! Buffers to and from NumPy's `.npy` files.

mod dtype;
mod header;
mod mapping;

use crate::pipeline::short_name;
use crate::{Buffer, Device, Element, Error, Result, Slice};
use atomic_write_file::AtomicWriteFile;
use mapping::Mapping;
use npyz::{DType, WriteOptions, WriterBuilder};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::path::Path;

/// The host holds about this much of a buffer at a time.
const CHUNK_BYTES: usize = 4 << 20;

/// An error of the device's, or something about the file.
type Failure = Box<dyn std::error::Error>;

impl<T: Element> Buffer<T> {
    /// Writes the elements to a `.npy` file. See [`Slice::save`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.as_slice().save(path)
    }

    /// Writes the elements as an array of this shape, whose last axis varies fastest.
    pub fn save_shaped(&self, path: impl AsRef<Path>, shape: &[usize]) -> Result<()> {
        self.as_slice().save_shaped(path, shape)
    }
}

impl<T: Element> Slice<'_, T> {
    /// Writes the elements to a `.npy` file.
    ///
    /// A file of that name is replaced only once the new one is whole and on the disk.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_shaped(path, &[self.len()])
    }

    /// Writes the elements as an array of this shape, whose last axis varies fastest.
    pub fn save_shaped(&self, path: impl AsRef<Path>, shape: &[usize]) -> Result<()> {
        self.wait()?;
        if count(shape) != Some(self.len()) {
            let len = self.len();
            return Err(Error::invalid(format!(
                "the shape {shape:?} does not hold {len} elements"
            )));
        }
        save(self, path.as_ref(), shape).map_err(about(path.as_ref()))
    }
}

impl Device {
    /// Reads a `.npy` file of any shape, which must hold `T`s: nothing is converted.
    pub fn load<T: Element>(&self, path: impl AsRef<Path>) -> Result<Buffer<T>> {
        Ok(self.load_shaped(path)?.0)
    }

    /// As [`load`](Self::load), with the array's shape. The axes of `T` itself are left out.
    pub fn load_shaped<T: Element>(
        &self,
        path: impl AsRef<Path>,
    ) -> Result<(Buffer<T>, Vec<usize>)> {
        load(self, path.as_ref()).map_err(about(path.as_ref()))
    }
}

fn about(path: &Path) -> impl Fn(Failure) -> Error {
    |failure| match failure.downcast() {
        Ok(error) => *error,
        Err(other) => Error::File { path: path.to_owned(), reason: other.to_string() },
    }
}

fn count(shape: &[usize]) -> Option<usize> {
    shape.iter().try_fold(1_usize, |count, &len| count.checked_mul(len))
}

fn chunks(len: usize, mapping: &Mapping) -> impl Iterator<Item = Range<usize>> + use<> {
    let step = CHUNK_BYTES.div_ceil(mapping.file_size().max(mapping.memory_size()));
    (0..len).step_by(step).map(move |start| start..len.min(start + step))
}

fn save<T: Element>(elements: &Slice<T>, path: &Path, shape: &[usize]) -> Result<(), Failure> {
    let form = dtype::simplify(T::form());
    let whole = dtype::of(&form);
    let (mapping, (inner, item)) = (Mapping::new(&form, &whole)?, dtype::axes(&whole));
    let shape = Vec::from_iter(shape.iter().map(|&len| len as u64).chain(inner));

    let mut file = replacing(path)?;
    let header = WriteOptions::new_header_only().dtype(item.clone()).shape(&shape);
    file.write_all(&header.writer(Vec::new()).write_header_only()?)?;
    for chunk in chunks(elements.len(), &mapping) {
        let chunk = elements.slice(chunk)?.to_vec()?;
        // SAFETY: the mapping was made from the form of `T`.
        file.write_all(&unsafe { mapping.to_file(&chunk) })?;
    }
    Ok(file.commit()?)
}

/// A file that takes the place of what a plain write to `path` would change.
fn replacing(path: &Path) -> Result<AtomicWriteFile, Failure> {
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let Ok(target) = fs::read_link(path) else { return Ok(AtomicWriteFile::open(path)?) };
            return replacing(&path.with_file_name(target));
        }
        other => other?,
    };
    if !old.is_file() {
        return Err("it is not a regular file".into());
    }
    if old.permissions().readonly() {
        return Err("the file is read-only".into());
    }
    Ok(AtomicWriteFile::open(path.canonicalize()?)?)
}

fn load<T: Element>(device: &Device, path: &Path) -> Result<(Buffer<T>, Vec<usize>), Failure> {
    if !fs::metadata(path)?.is_file() {
        return Err("it is not a regular file".into());
    }
    let mut file = File::open(path)?;
    let form = dtype::simplify(T::form());
    let wanted = dtype::of(&form);
    let header = header::read(&mut file, &wanted)?;
    // The file's last axes are those of `T`, if that is an array.
    let outer = header.shape().len().saturating_sub(dtype::axes(&wanted).0.len());
    let (outer, inner) = header.shape().split_at(outer);
    let found = inner.iter().rfold(header.dtype(), |item, &len| DType::Array(len, item.into()));
    let mapping = Mapping::new(&form, &found)
        .map_err(|mismatch| format!("it does not hold `{}`: {mismatch}", short_name::<T>()))?;

    let shape = Vec::from_iter(outer.iter().map(|&len| len as usize));
    let len = count(&shape).ok_or("its shape is impossibly large")?;
    let needed = len as u128 * mapping.file_size() as u128;
    let present = file.metadata()?.len().saturating_sub(file.stream_position()?);
    if u128::from(present) != needed {
        let fault = if needed > present.into() { "is truncated" } else { "is too long" };
        return Err(
            format!("the file {fault}: it has {present} bytes of data, for {needed}").into()
        );
    }

    let (mut buffer, mut bytes) = (Buffer::unwritten(device, len)?, Vec::new());
    for chunk in chunks(len, &mapping) {
        bytes.resize(chunk.len() * mapping.file_size(), 0);
        file.read_exact(&mut bytes)?;
        // SAFETY: the mapping was made from the form of `T`.
        let elements = unsafe { mapping.to_memory::<T>(&bytes) }
            .map_err(|(i, invalid)| format!("element {} is invalid: {invalid}", chunk.start + i))?;
        buffer.slice_mut(chunk)?.copy_from(&elements)?;
    }
    Ok((buffer, shape))
}
