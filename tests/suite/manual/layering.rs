//! The rules of `docs/architecture.md` that the compiler and rustfmt can't enforce.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::commands;
use crate::support::{names_in, project};

const MAX_COLUMNS: usize = 110;

/// The lines of `src/server` that have one of these build the arguments of a program that it starts.
const PASSES_ARGUMENTS: [&str; 2] = [".arg(", ".args("];

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for name in names_in(folder) {
        let path = folder.join(&name);
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if name.ends_with(".rs") {
            files.push(path);
        }
    }
    files
}

/// Each line for which `is_wrong` holds, after its place.
fn wrong_lines(files: &[PathBuf], is_wrong: impl Fn(&Path, &str) -> bool) -> Vec<String> {
    assert!(!files.is_empty());
    let mut found = Vec::new();
    for file in files {
        let name = file.strip_prefix(project("")).unwrap();
        for (index, line) in fs::read_to_string(file).unwrap().lines().enumerate() {
            if is_wrong(name, line) {
                found.push(format!("{}:{}: {}", name.display(), index + 1, line.trim()));
            }
        }
    }
    found
}

/// The line up to its comment. Two slashes start one only outside a string.
fn without_comment(line: &str) -> &str {
    for (at, _) in line.match_indices("//") {
        let before = &line[..at];
        let quotes = before.replace("\\\"", "").matches('"').count();
        if quotes.is_multiple_of(2) && !before.ends_with(':') {
            return before;
        }
    }
    line
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

/// What follows each `start` in `code` that is not the end of a longer word.
fn after_each<'a>(code: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    let places = code.match_indices(start).filter(|(at, _)| !code[..*at].ends_with(is_word_character));
    places.map(|(at, _)| &code[at + start.len()..])
}

fn names_clap(code: &str) -> bool {
    after_each(code, "clap").any(|rest| !rest.starts_with(char::is_alphabetic))
}

/// A flag may also be put together, as in `--{name}`.
fn names_flag(code: &str) -> bool {
    after_each(code, "--").any(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase() || c == '{'))
}

/// "snaptool" may be the subject of a sentence, so only a command or a placeholder after it counts.
fn names_command(code: &str, commands: &[String]) -> bool {
    after_each(code, "snaptool ").any(|rest| {
        let word = rest.split(|c| !is_word_character(c)).next().unwrap_or_default();
        rest.starts_with('{') || commands.iter().any(|command| command == word)
    })
}

fn knows_command_line(file: &Path, line: &str, commands: &[String]) -> bool {
    if file.starts_with("src/render") || file.starts_with("src/cli") {
        return false;
    }
    let code = without_comment(line);
    let starts_program =
        file.starts_with("src/server") && PASSES_ARGUMENTS.iter().any(|call| code.contains(call));
    names_clap(code) || names_command(code, commands) || (names_flag(code) && !starts_program)
}

#[test]
fn only_render_and_cli_know_the_command_line() {
    let commands = commands();
    let files = rust_files(&project("src"));
    let found = wrong_lines(&files, |file, line| knows_command_line(file, line, &commands));
    assert!(found.is_empty(), "{} lines belong in render/ or cli/:\n{}", found.len(), found.join("\n"));
}

#[test]
fn no_line_is_too_long() {
    let files = ["src", "tests", "benches"].map(|folder| rust_files(&project(folder))).concat();
    let found = wrong_lines(&files, |_, line| line.chars().count() > MAX_COLUMNS);
    assert!(found.is_empty(), "{} lines are over {MAX_COLUMNS} columns:\n{}", found.len(), found.join("\n"));
}

#[test]
fn the_search_tells_the_command_line_from_other_text() {
    let commands = commands();
    let is_found = |file: &str, line: &str| knows_command_line(Path::new(file), line, &commands);
    for line in [
        "#[derive(clap::ValueEnum)]",
        "use clap_complete::Shell;",
        r#"hint("Add --force.")"#,
        r#"hint("See https://example.org, or add --force.")"#,
        r#"format!("--{name}")"#,
        r#"hint("Run `snaptool repair` first.")"#,
        r#"format!("snaptool {command}")"#,
        r#"command.arg("--force");"#,
    ] {
        assert!(is_found("src/edit/mod.rs", line), "{line}");
        assert!(!is_found("src/render/mod.rs", line), "{line}");
    }
    for line in [
        "/// Run `snaptool verify --target 1.7.3` on it.",
        "let x = 1; // As --force does.",
        r#"strip_prefix("-----BEGIN")"#,
        r#"split("consul--server")"#,
        r#"hint("A newer snaptool wrote it.")"#,
    ] {
        assert!(!is_found("src/edit/mod.rs", line), "{line}");
    }
    assert!(!is_found("src/server/mod.rs", r#"command.arg("--version");"#));
    assert!(is_found("src/server/mod.rs", r#"hint("Give --consul.")"#));
}
