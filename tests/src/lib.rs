//! Shared by the tests.

pub mod odd_models;
pub mod odd_trunks;
pub mod reference;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{ffi::OsStr, fs};
use tempfile::TempDir;

/// The root of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("tests/ has a parent")
}

/// A built-in sample, such as `wine.csv`.
pub fn sample(name: &str) -> PathBuf {
    root().join("host-trainer/samples").join(name)
}

/// The command that runs `elf` on QEMU's Cortex-M33. It must have the DSP kernels in it.
pub fn cortex_m33_with_dsp(elf: &Path) -> Command {
    let symbols = Command::new("arm-none-eabi-nm").arg("-C").arg(elf).output();
    let symbols = String::from_utf8(symbols.unwrap().stdout).unwrap();
    assert!(symbols.contains("kernel::dsp::dense"), "{symbols}");
    let mut qemu = Command::new("qemu-system-arm");
    qemu.args(["-M", "mps2-an505", "-nodefaults", "-display", "none"]);
    qemu.args(["-semihosting", "-kernel"]).arg(elf);
    qemu
}

/// A [`Shell`] for the `tinyvote` command that was built for this test.
#[macro_export]
macro_rules! shell {
    () => {
        $crate::Shell::new(env!("CARGO_BIN_EXE_tinyvote-under-test"))
    };
}

/// Runs the command in a folder of its own, which starts with the sample tables.
pub struct Shell {
    program: PathBuf,
    folder: TempDir,
}

impl Shell {
    /// The page at `url` after a second.
    pub fn in_chromium(&self, url: &str) -> String {
        let flags = "--headless --no-sandbox --disable-gpu --disable-background-networking \
            --window-size=390,800 --no-first-run --no-proxy-server --virtual-time-budget=1000 --dump-dom";
        let mut chromium = Command::new("chromium");
        chromium.args(flags.split_whitespace()).arg(url);
        chromium.arg(format!(
            "--user-data-dir={}",
            self.path("profile").display()
        ));
        String::from_utf8(chromium.output().expect("chromium is needed").stdout).unwrap()
    }

    /// See [`shell!`].
    pub fn new(program: impl Into<PathBuf>) -> Self {
        let shell = Self {
            program: program.into(),
            folder: TempDir::new().unwrap(),
        };
        for name in ["wine.csv", "breast_cancer.csv", "digits.csv"] {
            fs::copy(sample(name), shell.path(name)).unwrap();
        }
        shell
    }

    /// The path of `name` in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file in the folder.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Reads a file in the folder.
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The command with these arguments, not yet started.
    pub fn command(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(&self.folder);
        command
    }

    /// Runs `line`, split at spaces.
    pub fn run(&self, line: &str) -> Output {
        self.command(line.split_whitespace()).output().unwrap()
    }

    /// The standard output of `line`, which must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(
            output.status.success(),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// The standard error of `line`, which must succeed.
    #[track_caller]
    pub fn notes(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// The output of `line --json`, which must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// The standard error of `line`, which must fail without a panic and say `expected`.
    #[track_caller]
    pub fn fails(&self, line: &str, expected: &str) -> String {
        let output = self.run(line);
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(
            matches!(output.status.code(), Some(1..=4)),
            "{line}: {}: {said}",
            output.status
        );
        assert!(
            said.contains(expected),
            "{line}: expected {expected:?} in: {said}"
        );
        said
    }
}

/// The options that `--method` and some other flags stand for.
pub fn options(
    method: tinyvote::Method,
    change: fn(&mut tinyvote::Flags),
) -> tinyvote::train::Options {
    let mut flags = tinyvote::Flags {
        method,
        ..Default::default()
    };
    change(&mut flags);
    flags.options().unwrap()
}
