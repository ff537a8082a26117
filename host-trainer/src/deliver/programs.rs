//! The ready-made programs of the boards and the emulated cores, by name.
//!
//! A wheel or a release's archive holds them built, in a folder. A checkout builds them on demand,
//! by the recipes in `firmware/boards/programs.txt`.

use crate::base::text::listed;
use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, OnceLock, PoisonError};

/// The variable that names a folder of programs, which is searched first.
const VARIABLE: &str = "TINYVOTE_PROGRAMS";

static INSTALLED: OnceLock<PathBuf> = OnceLock::new();

/// Says where the programs were installed, if that is not in `programs` beside the executable.
pub fn installed_in(folder: PathBuf) {
    let _ = INSTALLED.set(folder);
}

fn folders() -> impl Iterator<Item = PathBuf> {
    let beside = || {
        Some(
            env::current_exe()
                .and_then(fs::canonicalize)
                .ok()?
                .with_file_name("programs"),
        )
    };
    let named = env::var_os(VARIABLE)
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from);
    named
        .into_iter()
        .chain(INSTALLED.get().cloned().or_else(beside))
}

/// The boards' workspace, in the checkout that this was built in. It may be gone.
fn boards() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../firmware/boards")
}

/// How the checkout builds a program.
pub struct Recipe {
    /// Its Rust target.
    pub target: String,
    binary: String,
    options: Vec<String>,
}

impl Recipe {
    /// Each of the checkout's, by the name of its program.
    pub fn all() -> BTreeMap<String, Self> {
        let text = fs::read_to_string(boards().join("programs.txt")).unwrap_or_default();
        let recipe = |line: &str| {
            let mut words = line.split_whitespace().map(String::from);
            let (name, target, binary) = (words.next()?, words.next()?, words.next()?);
            let options = words.collect();
            (name != "#").then_some((
                name,
                Self {
                    target,
                    binary,
                    options,
                },
            ))
        };
        text.lines().filter_map(recipe).collect()
    }

    /// The command that builds it with `profile`, or another `binary` of its package, and where that goes.
    pub fn cargo(&self, profile: &str, binary: Option<&str>) -> (Command, PathBuf) {
        let binary = binary.unwrap_or(&self.binary);
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo
            .current_dir(boards())
            .args(["build", "--quiet", "--profile", profile, "--bin", binary])
            .args(["--target", &self.target, "--target-dir", "target"])
            .args(&self.options)
            // Flags meant for the PC would break the image or change its counts.
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_ENCODED_RUSTFLAGS");
        let parts = ["target", &self.target, profile, binary];
        (cargo, boards().join(PathBuf::from_iter(parts)))
    }

    /// Runs a command from [`cargo`](Self::cargo), and keeps what it has `built` under `name`.
    pub fn build(&self, (mut cargo, built): (Command, PathBuf), name: &str) -> io::Result<PathBuf> {
        let (folder, target) = (boards().join("target/named"), &self.target);
        let kept = folder.join(format!("{name}.elf"));
        if !kept.exists() {
            let _ = writeln!(io::stderr(), "building {name}");
        }
        fs::create_dir_all(&folder)?;
        // Cargo gives every variant of a binary the one path. `build.py` takes this lock too.
        let lock = File::create(folder.with_file_name("programs.lock"))?;
        lock.lock()?;
        let output = cargo.output();
        let output =
            output.map_err(|cause| io::Error::other(format!("cannot run cargo: {cause}")))?;
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            Err(io::Error::other(format!(
                "it needs `rustup target add {target}`, and cargo said:\n{}",
                said.trim_end()
            )))?;
        }
        let bytes = fs::read(built)?;
        if fs::read(&kept).ok().as_ref() != Some(&bytes) {
            // An emulator may be reading the old one.
            let next = kept.with_extension("new");
            fs::write(&next, bytes)?;
            fs::rename(next, &kept)?;
        }
        Ok(kept)
    }
}

/// The ELF file of the program `name`. One that is not installed is built, once a process.
pub fn find(name: &str) -> io::Result<PathBuf> {
    static BUILT: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    let mut installed = folders().map(|folder| folder.join(format!("{name}.elf")));
    if let Some(file) = installed.find(|file| file.is_file()) {
        return Ok(file);
    }
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(file) = built.get(name) {
        return Ok(file.clone());
    }
    let recipe = Recipe::all().remove(name).ok_or_else(unknown)?;
    let file = recipe.build(recipe.cargo("release", None), name)?;
    built.insert(name.into(), file.clone());
    Ok(file)
}

/// `path`, or the program of that name if it is a bare word and no file.
pub(super) fn file_or_program(path: &Path) -> io::Result<PathBuf> {
    let is_word = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    match path.to_str().filter(is_word) {
        Some(name) if !path.is_file() => find(name),
        _ => Ok(path.into()),
    }
}

fn unknown() -> io::Error {
    let files = folders().flat_map(fs::read_dir).flatten().flatten();
    let installed =
        files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".elf")?.into()));
    let names = BTreeSet::from_iter(installed.chain(Recipe::all().into_keys()));
    let text = match names.is_empty() {
        true => format!(
            "there is no such file, and this tinyvote has no ready-made programs; a release's wheel or archive has them, and {VARIABLE} may name their folder"
        ),
        false => format!(
            "there is no such file or ready-made program; those are {}",
            listed(names, "and")
        ),
    };
    io::Error::new(io::ErrorKind::NotFound, text)
}
