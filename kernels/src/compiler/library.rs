//! Calls into NVRTC.

use super::{Arch, HEADERS, Image, OPTIONS, search};
use crate::Error;
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr;

type Program = *mut c_void;
type Strings = *const *const c_char;
type Status = c_int;

/// The pair of functions through which NVRTC hands over one of its products.
#[derive(Debug)]
struct Product {
    size: unsafe extern "C" fn(Program, *mut usize) -> Status,
    get: unsafe extern "C" fn(Program, *mut u8) -> Status,
}

/// A loaded NVRTC. Any thread may compile with it.
#[derive(Debug)]
pub struct Library {
    version: (c_int, c_int),
    archs: Vec<c_int>,
    create: unsafe extern "C" fn(
        *mut Program,
        *const c_char,
        *const c_char,
        c_int,
        Strings,
        Strings,
    ) -> Status,
    compile: unsafe extern "C" fn(Program, c_int, Strings) -> Status,
    destroy: unsafe extern "C" fn(*mut Program) -> Status,
    log: Product,
    cubin: Product,
    ptx: Product,
    _loaded: Vec<libloading::Library>,
}

impl Library {
    pub fn load(path: &Path) -> Result<Self, Error> {
        let unusable = |reason| Error::NvrtcUnusable { path: path.to_owned(), reason };
        let library = Self::open(path).map_err(|error| {
            unusable(std::error::Error::source(&error).unwrap_or(&error).to_string())
        })?;
        match library.version {
            (major, minor) if library.version < (12, 1) => {
                Err(unusable(format!("it is version {major}.{minor}, and 12.1 is the oldest used")))
            }
            _ => Ok(library),
        }
    }

    fn open(path: &Path) -> Result<Self, libloading::Error> {
        // NVRTC asks for its builtins by name alone, and finds them only if they are loaded.
        let builtins = search::entries(path.parent().unwrap_or(path), "libnvrtc-builtins.so");
        // SAFETY: these are NVIDIA's libraries, from a folder where the user installed them. The
        // signatures are those of `nvrtc.h`, and `_loaded` keeps the functions valid. `archs` has
        // the length that NVRTC asked for.
        unsafe {
            let mut loaded: Vec<_> =
                builtins.iter().filter_map(|path| libloading::Library::new(path).ok()).collect();
            let nvrtc = libloading::Library::new(path)?;
            let product = |name: &str| {
                let size = *nvrtc.get(format!("{name}Size").as_str())?;
                Ok::<_, libloading::Error>(Product { size, get: *nvrtc.get(name)? })
            };
            let (log, cubin, ptx) = (
                product("nvrtcGetProgramLog")?,
                product("nvrtcGetCUBIN")?,
                product("nvrtcGetPTX")?,
            );

            type Query = unsafe extern "C" fn(*mut c_int) -> Status;
            type Version = unsafe extern "C" fn(*mut c_int, *mut c_int) -> Status;
            let (mut version, mut count) = ((0, 0), 0);
            nvrtc.get::<Version>("nvrtcVersion")?(&raw mut version.0, &raw mut version.1);
            nvrtc.get::<Query>("nvrtcGetNumSupportedArchs")?(&raw mut count);
            let mut archs = vec![0; count as usize];
            nvrtc.get::<Query>("nvrtcGetSupportedArchs")?(archs.as_mut_ptr());

            let create = *nvrtc.get("nvrtcCreateProgram")?;
            let compile = *nvrtc.get("nvrtcCompileProgram")?;
            let destroy = *nvrtc.get("nvrtcDestroyProgram")?;
            loaded.push(nvrtc);
            Ok(Self { version, archs, create, compile, destroy, log, cubin, ptx, _loaded: loaded })
        }
    }

    pub fn archs(&self) -> Vec<Arch> {
        self.archs.iter().map(|&arch| Arch(arch as u32)).collect()
    }

    pub fn compile(&self, text: &str, arch: Arch) -> Result<Image, Error> {
        let target = format!("-arch={arch}");
        // Both only save time: the first parses less, and the second does not start the driver.
        let newer = [((12, 4), "--minimal"), ((12, 9), "--no-cache")];
        let newer = newer.into_iter().filter(|(since, _)| self.version >= *since);
        let options = OPTIONS.into_iter().chain([&*target]).chain(newer.map(|(_, option)| option));
        let options = CStrings::new(options)?;
        let names = CStrings::new(HEADERS.iter().map(|(name, _)| *name))?;
        let headers = CStrings::new(HEADERS.iter().map(|(_, text)| *text))?;
        let text = c_string(text)?;

        let mut program = ptr::null_mut();
        // SAFETY: every string and list outlives the calls, with the length given for it. The
        // program is used only if it was created, and is destroyed once.
        unsafe {
            let status = (self.create)(
                &raw mut program,
                text.as_ptr(),
                c"pipeline.cu".as_ptr(),
                headers.len(),
                headers.as_ptr(),
                names.as_ptr(),
            );
            if status != 0 {
                return Err(Error::Compile { log: format!("nvrtcCreateProgram gave {status}") });
            }
            let image = match (self.compile)(program, options.len(), options.as_ptr()) {
                0 => Ok(Image { arch, cubin: self.cubin.of(program), ptx: self.ptx.text(program) }),
                status => Err(Error::Compile {
                    log: format!("{}(status {status})", self.log.text(program)),
                }),
            };
            (self.destroy)(&raw mut program);
            image
        }
    }
}

impl Product {
    /// # Safety
    ///
    /// `program` must be live.
    unsafe fn of(&self, program: Program) -> Vec<u8> {
        let mut size = 0;
        // SAFETY: the caller vouches for `program`, and NVRTC writes the size that it reported.
        unsafe {
            if (self.size)(program, &raw mut size) != 0 {
                return Vec::new();
            }
            let mut bytes = vec![0; size];
            (self.get)(program, bytes.as_mut_ptr());
            bytes
        }
    }

    /// # Safety
    ///
    /// `program` must be live.
    unsafe fn text(&self, program: Program) -> String {
        // SAFETY: the caller vouches for `program`.
        let bytes = unsafe { self.of(program) };
        String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned()
    }
}

fn c_string(text: &str) -> Result<CString, Error> {
    CString::new(text).map_err(|_| Error::Compile { log: "the text holds a NUL".to_owned() })
}

/// A C array of C strings.
struct CStrings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl CStrings {
    fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Result<Self, Error> {
        let owned = texts.map(c_string).collect::<Result<Vec<_>, _>>()?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned })
    }

    fn len(&self) -> c_int {
        self.pointers.len() as c_int
    }

    fn as_ptr(&self) -> Strings {
        self.pointers.as_ptr()
    }
}
