//! Tables, pictures and lists of boxes as users have them: what is read, and what is said.

mod boxes;
mod pictures;
mod tables;

use tinyvote_tests::Shell;

/// The standard error of `line`, which must succeed and say each of `parts`.
#[track_caller]
fn says(shell: &Shell, line: &str, parts: &[&str]) -> String {
    let output = shell.run(line);
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{line}: {said}");
    for part in parts {
        assert!(said.contains(part), "{line}: expected {part:?} in: {said}");
    }
    said
}
