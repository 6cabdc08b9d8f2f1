//! The committed completions, man pages and README say what the command does now.

use std::fs;

use crate::support::{Desk, finish, project};

const REFRESH: &str = "out of date: run .ci/refresh-manual";

#[test]
fn completions_and_man_pages_are_current() {
    let desk = Desk::new();
    for (shell, file) in [("bash", "snaptool.bash"), ("zsh", "_snaptool"), ("fish", "snaptool.fish")] {
        assert!(
            desk.run(&format!("completions {shell}")).exits(0).bytes
                == fs::read(project("completions").join(file)).unwrap(),
            "{file} is {REFRESH}"
        );
    }
    desk.run("man .").exits(0);
    assert_eq!(desk.files().len(), project("man").read_dir().unwrap().count(), "man/ is {REFRESH}");
    for page in desk.files() {
        assert!(desk.get(&page) == fs::read(project("man").join(&page)).unwrap(), "{page} is {REFRESH}");
        let command = page.trim_end_matches(".1").split('-').skip(1).collect::<Vec<_>>().join(" ");
        let help = desk.run(&format!("{command} --help")).exits(0).says("Examples:").out;
        let mut examples = help
            .lines()
            .skip_while(|line| !line.starts_with("Examples:"))
            .take_while(|line| !line.is_empty());
        assert!(examples.all(|line| line.len() <= 80), "an example of {page} is too long");
    }
}

#[test]
fn the_readme_shows_real_output() {
    let readme = fs::read_to_string(project("README.md")).unwrap();
    let (desk, examples) = (Desk::new(), readme.split("$ cargo run --release -q -- ").skip(1));
    desk.put("testdata/churn.snap", fs::read(project("testdata/churn.snap")).unwrap());
    let checked = examples.map(|example| {
        let (line, shown) = example.split_once("```").unwrap().0.split_once('\n').unwrap();
        assert_eq!(finish(desk.line(line).env("COLUMNS", "80"), None).exits(0).out, shown);
    });
    assert!(checked.count() > 0);
}

#[test]
fn the_first_help_fits_one_screen() {
    let help = finish(Desk::new().line("--help").env("COLUMNS", "80"), None).exits(0).says("prune").out;
    assert!(help.lines().count() <= 24 && help.lines().all(|line| line.len() <= 80), "{help}");
}
