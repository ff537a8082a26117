//! The manual and `--help` tell the truth: commands run or parse, code compiles, links resolve.

use clap::error::ErrorKind;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs};
use tempfile::TempDir;
use tinyvote_tests::{root, shell};
use walkdir::WalkDir;

#[derive(Default)]
struct Page {
    /// From the root of the checkout.
    path: String,
    /// Each fenced block's label and text.
    blocks: Vec<(String, String)>,
    links: Vec<String>,
    anchors: Vec<String>,
}

impl Page {
    fn read(path: String) -> Self {
        let source = fs::read_to_string(root().join(&path)).unwrap();
        let (mut page, mut text) = (Self::default(), String::new());
        let mut label = String::new();
        for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(fence))) => {
                    (label, text) = (fence.into_string(), String::new());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Text(part) | Event::Code(part) => text.push_str(&part),
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push((std::mem::take(&mut label), text.clone()));
                }
                Event::End(TagEnd::Heading(_)) => {
                    // As GitHub makes them.
                    text.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                    page.anchors.push(text.to_lowercase().replace(' ', "-"));
                }
                _ => {}
            }
        }
        Self { path, ..page }
    }

    fn labelled(&self, wanted: &str) -> impl Iterator<Item = &str> {
        let blocks = self.blocks.iter().filter(move |(label, _)| label == wanted);
        blocks.map(|(_, text)| text.as_str())
    }
}

fn pages() -> Vec<Page> {
    let names = fs::read_dir(root().join("docs")).unwrap();
    names
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()))
        .filter(|path| path.ends_with(".md"))
        .chain(["README.md".to_owned()])
        .map(Page::read)
        .collect()
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// A copy, so that no command of the manual can change the checkout.
fn copy_of_the_checkout() -> TempDir {
    let copy = TempDir::new().unwrap();
    let left_out = ["target", ".git", "corpus", "node_modules"];
    let entries = WalkDir::new(root()).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| left_out.iter().all(|&n| entry.file_name() != n)) {
        let from = entry.unwrap().into_path();
        let to = copy.path().join(from.strip_prefix(root()).unwrap());
        if from.is_dir() {
            fs::create_dir(to).unwrap();
        } else {
            fs::copy(from, to).unwrap();
        }
    }
    copy
}

/// Gives `script` to bash, and returns what it said if it failed.
fn bash(flags: &str, script: &str, folder: &Path) -> Option<String> {
    let output = bash_output(flags, script, folder);
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

pub fn bash_output(flags: &str, script: &str, folder: &Path) -> Output {
    let bin = TempDir::new().unwrap();
    let program = env!("CARGO_BIN_EXE_tinyvote-under-test");
    std::os::unix::fs::symlink(program, bin.path().join("tinyvote")).unwrap();
    let path = format!("{}:{}", bin.path().display(), env::var("PATH").unwrap());
    Command::new("bash")
        .args([flags, "-o", "pipefail", "-c", script])
        .current_dir(folder)
        .env("PATH", path)
        .stdin(Stdio::null())
        .output()
        .unwrap()
}

/// The words of each call of `tinyvote` in `script`.
fn calls(script: &str) -> Vec<Vec<String>> {
    let parser = tinyvote::command();
    let separates = |word: &str| ["|", "||", "&&", "&", ";", "do", "then"].contains(&word);
    let redirects = |word: &str| word.trim_start_matches('2').starts_with(['<', '>']);
    let ends = |word: &str| separates(word) || redirects(word) || word == ":::";
    let mut found = Vec::new();
    let script = script.replace("\\\n", " ").replace("; ", " ; ");
    for line in script.lines().filter(|line| line.contains("tinyvote ")) {
        let words = shlex::split(line).unwrap_or_else(|| panic!("unbalanced quotes: {line}"));
        for (at, word) in words.iter().enumerate() {
            let next = words.get(at + 1);
            let is_command = at == 0
                || separates(&words[at - 1])
                || next.is_some_and(|next| parser.find_subcommand(next).is_some());
            if word == "tinyvote" && is_command {
                let call = words[at..].iter().take_while(|word| !ends(word));
                found.push(call.cloned().collect());
            } else if word.starts_with("tinyvote ") {
                found.extend(calls(word));
            }
        }
    }
    found
}

fn refusal(call: &[String]) -> Option<String> {
    // Any number will do for a value that only the shell knows.
    let known = call.iter().map(|word| match word.contains(['$', '{']) {
        true if word.contains('/') => "1/4",
        true => "1",
        false => word.as_str(),
    });
    let error = tinyvote::command().try_get_matches_from(known).err()?;
    let answers = [ErrorKind::DisplayHelp, ErrorKind::DisplayVersion];
    (!answers.contains(&error.kind())).then(|| format!("{}: {error}", call.join(" ")))
}

#[test]
fn calls_are_found_in_pipes_loops_and_quotes() {
    let script = "cat a | tinyvote trian - \\\n -o b > log\ncd tinyvote && ls\n\
        for i in 1; do tinyvote demo; done\nrun --wrap 'tinyvote inspect a'";
    let found = calls(script);
    let lines: Vec<_> = found.iter().map(|call| call[1..].join(" ")).collect();
    assert_eq!(lines, ["trian - -o b", "demo", "inspect a"]);
    let refused: Vec<_> = found.iter().map(|call| refusal(call).is_some()).collect();
    assert_eq!(refused, [true, false, false]);
}

#[test]
fn the_commands_of_each_page_run_in_order() {
    assert_none(pages().iter().filter_map(|page| {
        let script = page
            .labelled("sh")
            .map(str::to_owned)
            .reduce(|a, b| a + &b)?;
        let builds = script.contains("cargo ") || script.contains(".ci/run");
        assert!(!builds, "{}: mark a build as `sh no-run`", page.path);
        let said = bash("-eux", &script, copy_of_the_checkout().path())?;
        Some(format!("{}:\n{said}", page.path))
    }));
}

/// With `REWRITE_MANUAL` set, this puts what the commands print into the pages.
#[test]
fn each_transcript_is_what_its_commands_print() {
    let mut faults = Vec::new();
    for page in pages().iter().filter(|p| p.labelled("console").count() > 0) {
        let (folder, file) = (copy_of_the_checkout(), root().join(&page.path));
        for shown in page.labelled("console") {
            let commands = shown.lines().filter_map(|line| line.strip_prefix("$ "));
            let printed = String::from_iter(commands.map(|command| {
                let output = bash_output("-e", &format!("exec 2>&1; {command}"), folder.path());
                format!("$ {command}\n{}", String::from_utf8_lossy(&output.stdout))
            }));
            if env::var_os("REWRITE_MANUAL").is_some() {
                let source = fs::read_to_string(&file).unwrap();
                fs::write(&file, source.replacen(shown, &printed, 1)).unwrap();
            } else if printed != shown {
                faults.push(format!("{} shows\n{shown}but gets\n{printed}", page.path));
            }
        }
    }
    assert_none(faults);
}

#[test]
fn commands_that_are_not_run_parse() {
    let mut faults = Vec::new();
    for page in pages() {
        for script in page.labelled("sh no-run") {
            let refusals = calls(script).into_iter().filter_map(|call| refusal(&call));
            let all = refusals.chain(bash("-n", script, root()));
            faults.extend(all.map(|fault| format!("{}: {fault}", page.path)));
        }
    }
    assert_none(faults);
}

#[test]
fn no_block_of_code_escapes_the_tests() {
    let mut faults = Vec::new();
    for page in pages() {
        // integration.rs builds that page's projects.
        let built = page.path == "docs/integration.md";
        for (label, _) in &page.blocks {
            let checked = match label.as_str() {
                "sh" | "sh no-run" | "console" | "csv" | "json" | "toml" => true,
                "rust" | "rust,no_run" | "c" | "cmake" => built,
                // The wheel's tests run these.
                "python" => page.path == "docs/python.md",
                other => other.starts_with("text"),
            };
            if !checked {
                faults.push(format!("{}: nothing checks a {label:?} block", page.path));
            }
        }
    }
    assert_none(faults);
}

#[test]
fn relative_links_resolve() {
    let mut faults = Vec::new();
    for page in pages() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.path.clone(),
                _ => format!("{}{file}", page.path.trim_end_matches(|c| c != '/')),
            };
            let resolves = root().join(&target).exists()
                && (anchor.is_empty() || Page::read(target).anchors.iter().any(|a| a == anchor));
            if !resolves {
                faults.push(format!("{}: {link}", page.path));
            }
        }
    }
    assert_none(faults);
}

#[test]
fn the_readme_links_every_page() {
    let links = Page::read("README.md".into()).links;
    let paths = pages().into_iter().map(|page| page.path);
    assert_none(paths.filter(|path| path != "README.md" && !links.contains(path)));
}

/// Every command, with the words that lead to it.
fn commands(command: &clap::Command, words: &[String]) -> Vec<(Vec<String>, clap::Command)> {
    let words = [words, &[command.get_name().to_owned()]].concat();
    let below = command.get_subcommands().flat_map(|c| commands(c, &words));
    below.chain([(words.clone(), command.clone())]).collect()
}

#[test]
fn every_help_has_an_example_that_parses() {
    let mut faults = Vec::new();
    for (words, command) in commands(&tinyvote::command(), &[]) {
        let help = command.get_after_help().map(ToString::to_string);
        let examples = calls(&help.unwrap_or_default());
        if !examples.iter().any(|call| call.starts_with(&words)) {
            faults.push(format!("{} has no example", words.join(" ")));
        }
        faults.extend(examples.iter().filter_map(|call| refusal(call)));
    }
    assert_none(faults);
}

#[test]
fn completions_name_every_command() {
    let shell = shell!();
    for name in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = shell.ok(&format!("completions {name}"));
        for (_, command) in commands(&tinyvote::command(), &[]) {
            assert!(script.contains(command.get_name()), "{name}: {command}");
        }
    }
    let loads = "source <(tinyvote completions bash); complete -p tinyvote";
    assert_none(bash("-e", loads, root()));
}
