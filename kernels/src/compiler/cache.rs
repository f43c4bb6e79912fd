//! Compiled kernels on disk, by content.
//!
//! An entry is a checksum, the cubin's length, the cubin and the PTX. It appears by a rename, so
//! processes can share the cache, and one that does not match its checksum is a miss.

use super::{Arch, Image, search};
use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::time::SystemTime;
use std::{io, process, thread};

/// The cache is cut into this many folders, each bounded alone, so that a write scans few files.
const SHARDS: u64 = 16;
const CAPACITY: u64 = 512 << 20;

unsafe extern "C" {
    safe fn geteuid() -> u32;
}

/// A 128-bit hash. It may change with Rust's version, which only causes misses.
#[derive(Clone, Copy, Debug)]
pub struct Key([u64; 2]);

impl Key {
    pub fn of(content: &impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        let first = hasher.finish();
        hasher.write_u8(1);
        Self([first, hasher.finish()])
    }

    fn checksum(self, body: &[u8]) -> [u8; 8] {
        Self::of(&(self.0, body)).0[0].to_le_bytes()
    }
}

pub struct Cache {
    folder: PathBuf,
    capacity: u64,
}

impl Cache {
    pub fn of_user() -> Option<Self> {
        Self::open(search::user_cache()?.join("kernels"), CAPACITY)
    }

    /// Entries are code that we run, so a folder that anyone else can reach is not used.
    fn open(folder: PathBuf, capacity: u64) -> Option<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        let found = fs::metadata(&folder).ok()?;
        (found.uid() == geteuid() && found.mode() & 0o077 == 0).then_some(Self { folder, capacity })
    }

    fn shard(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{:x}", key.0[0] % SHARDS))
    }

    fn path(&self, key: Key) -> PathBuf {
        self.shard(key).join(format!("{:016x}{:016x}", key.0[0], key.0[1]))
    }

    pub fn get(&self, key: Key, arch: Arch) -> Option<Image> {
        let path = self.path(key);
        let entry = fs::read(&path).ok()?;
        let (checksum, body) = entry.split_first_chunk()?;
        if *checksum != key.checksum(body) {
            return None;
        }
        let (len, rest) = body.split_first_chunk()?;
        let (cubin, ptx) = rest.split_at_checked(usize::from_le_bytes(*len))?;
        // The date orders eviction; failing to set it only makes that less fair.
        _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(Image { arch, cubin: cubin.to_vec(), ptx: str::from_utf8(ptx).ok()?.to_owned() })
    }

    pub fn put(&self, key: Key, image: &Image) -> io::Result<()> {
        let body = [&image.cubin.len().to_le_bytes(), &*image.cubin, image.ptx.as_bytes()].concat();
        let path = self.path(key);
        let draft = path.with_extension(format!("{}-{:?}", process::id(), thread::current().id()));
        fs::create_dir_all(self.shard(key))?;
        fs::write(&draft, [&key.checksum(&body), &*body].concat())
            .and_then(|()| fs::rename(&draft, &path))
            .inspect_err(|_| _ = fs::remove_file(&draft))?;
        self.evict(key)
    }

    /// Removes the files used longest ago, abandoned drafts among them, until the shard fits.
    fn evict(&self, key: Key) -> io::Result<()> {
        let mut files: Vec<_> = fs::read_dir(self.shard(key))?
            .filter_map(|entry| {
                let path = entry.ok()?.path();
                let file = fs::metadata(&path).ok()?;
                Some((file.modified().ok()?, file.len(), path))
            })
            .collect();
        files.sort_unstable();
        let mut kept = 0;
        for (_, len, path) in files.iter().rev() {
            kept += len;
            if kept > self.capacity / SHARDS {
                // Another process may have been first.
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    fn image(byte: u8) -> Image {
        Image { arch: Arch(90), cubin: vec![byte; 1000], ptx: format!("ptx {byte}") }
    }

    fn cache(capacity: u64) -> (tempfile::TempDir, Cache) {
        let home = tempfile::tempdir().unwrap();
        let cache = Cache::open(home.path().join("kernels"), capacity).unwrap();
        (home, cache)
    }

    #[test]
    fn a_damaged_entry_is_a_miss_until_it_is_written_again() {
        let (_home, cache) = cache(CAPACITY);
        let key = Key::of(&"text");
        cache.put(key, &image(1)).unwrap();
        let whole = fs::read(cache.path(key)).unwrap();
        let mut flipped = whole.clone();
        flipped[500] ^= 1;
        for damaged in [&[], &whole[..12], &whole[..whole.len() - 1], &flipped] {
            fs::write(cache.path(key), damaged).unwrap();
            assert_eq!(cache.get(key, Arch(90)), None);
            cache.put(key, &image(1)).unwrap();
            assert_eq!(cache.get(key, Arch(90)), Some(image(1)));
        }
    }

    #[test]
    fn a_full_cache_drops_what_was_used_longest_ago() {
        let (_home, cache) = cache(2500 * SHARDS);
        let keys = [0, 1, 2].map(|i| Key([0, i]));
        for (key, second) in keys[..2].iter().zip(1..) {
            cache.put(*key, &image(0)).unwrap();
            let date = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(second);
            File::open(cache.path(*key)).unwrap().set_modified(date).unwrap();
        }
        assert!(cache.get(keys[0], Arch(90)).is_some());
        cache.put(keys[2], &image(0)).unwrap();
        assert_eq!(keys.map(|key| cache.get(key, Arch(90)).is_some()), [true, false, true]);
    }

    #[test]
    fn readers_never_see_half_of_a_write() {
        let (_home, cache) = cache(CAPACITY);
        let key = Key::of(&"text");
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..50 {
                        cache.put(key, &image(7)).unwrap();
                        assert_eq!(cache.get(key, Arch(90)), Some(image(7)));
                    }
                });
            }
        });
    }

    #[test]
    fn a_folder_that_others_can_reach_is_not_used() {
        let (_home, cache) = cache(CAPACITY);
        fs::set_permissions(&cache.folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(Cache::open(cache.folder, CAPACITY).is_none());
    }
}
