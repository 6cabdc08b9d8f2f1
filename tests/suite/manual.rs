//! The committed completions, man pages and README say what the command does now.

mod layering;
mod readme;

use std::fs;

use crate::support::{Desk, finish, names_in, project};

const REFRESH: &str = "out of date: run .ci/refresh-manual";

/// The commands, from the names of their man pages.
fn commands() -> Vec<String> {
    let command = |page: &String| Some(page.strip_prefix("snaptool-")?.strip_suffix(".1")?.to_owned());
    names_in(&project("man")).iter().filter_map(command).collect()
}

#[test]
fn completions_and_man_pages_are_current() {
    let desk = Desk::new();
    for (shell, file) in [("bash", "snaptool.bash"), ("zsh", "_snaptool"), ("fish", "snaptool.fish")] {
        let script = desk.run(&format!("completions {shell}")).exits(0).bytes;
        assert!(script == fs::read(project("completions").join(file)).unwrap(), "{file} is {REFRESH}");
    }
    desk.run("man .").exits(0);
    assert_eq!(desk.files().len(), project("man").read_dir().unwrap().count(), "man/ is {REFRESH}");
    for page in desk.files() {
        assert!(desk.get(&page) == fs::read(project("man").join(&page)).unwrap(), "{page} is {REFRESH}");
    }
}

#[test]
fn every_command_s_help_has_examples_that_fit() {
    let desk = Desk::new();
    desk.run("man .").exits(0);
    assert!(desk.files().contains(&"snaptool-bench-restore.1".into()));
    for page in desk.files() {
        // A command has at most one subcommand, whose own name may have a hyphen.
        let words: Vec<&str> = page.trim_end_matches(".1").splitn(3, '-').skip(1).collect();
        let help = desk.run(&format!("{} --help", words.join(" "))).exits(0).out;
        let (_, examples) = help.split_once("Examples:").unwrap_or_else(|| panic!("{page} has no example"));
        for line in examples.lines().skip(1).take_while(|line| !line.is_empty()) {
            assert!(line.len() <= 80, "an example of {page} is too long: {line}");
        }
    }
}

#[test]
fn the_first_help_names_every_command_on_one_screen() {
    let help = finish(Desk::new().line("--help").env("COLUMNS", "80"), None).exits(0).out;
    let words: Vec<&str> = help.split([' ', ',', '\n']).collect();
    for command in commands().iter().filter(|command| !command.contains('-')) {
        assert!(words.contains(&command.as_str()), "{command} is missing: {help}");
    }
    assert!(help.lines().count() <= 24 && help.lines().all(|line| line.len() <= 80), "{help}");
}
