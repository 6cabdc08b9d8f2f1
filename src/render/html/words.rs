//! Sentences and commands as the page shows them: without local folders, and with code set as code.

use std::path::{Path, PathBuf};

use maud::{Markup, html};

use super::table::clip_to;
use crate::base::{shell::shell_path, steps::Steps, text::Text};

/// A message may hold several names.
const MAX_SENTENCES: usize = 2000;
const MAX_COMMAND: usize = 2000;

pub(super) struct Words {
    /// Each way in which a path is written, and what stands for it. The longest come first.
    short_forms: Vec<(String, String)>,
}

/// Takes as few of the last parts of `path` as tell it from the other files.
fn short_path(path: &Path, all: &[&Path]) -> PathBuf {
    let parts: Vec<_> = path.components().collect();
    let mut endings = (0..parts.len()).rev().map(|from| parts[from..].iter().collect::<PathBuf>());
    let is_unique = |ending: &PathBuf| !all.iter().any(|other| *other != path && other.ends_with(ending));
    endings.find(is_unique).unwrap_or_else(|| path.into())
}

/// Whether a path can start after this text, and is not just the end of a longer name.
fn can_start_path(before: &str) -> bool {
    before.is_empty() || before.ends_with([' ', '=', '(', '`', '\'', '"'])
}

impl Words {
    /// `paths` are those of the report's inputs.
    pub fn new(paths: &[PathBuf]) -> Self {
        // One that lies inside another keeps its place in that.
        let is_inside = |path: &Path| {
            paths.iter().any(|other| other != path && other.file_name().is_some() && path.starts_with(other))
        };
        let outer: Vec<&Path> = paths.iter().map(PathBuf::as_path).filter(|path| !is_inside(path)).collect();
        let mut short_forms = Vec::new();
        for path in &outer {
            let mut short = short_path(path, &outer);
            if short == *path {
                continue;
            }
            if short.as_os_str().as_encoded_bytes().starts_with(b"-") {
                short = Path::new(".").join(short);
            }
            let written = Text::from(*path).to_string();
            if shell_path(path) != written {
                short_forms.push((shell_path(path), shell_path(&short)));
            }
            short_forms.push((written.trim_end_matches('/').into(), Text::from(short.as_path()).to_string()));
        }
        short_forms.sort_by_key(|(full, _)| std::cmp::Reverse(full.len()));
        Self { short_forms }
    }

    pub fn hides_folders(&self) -> bool {
        !self.short_forms.is_empty()
    }

    pub fn without_folders(&self, text: &str) -> String {
        let (mut short, mut rest) = (String::new(), text);
        while let Some(next) = rest.chars().next() {
            let found = self.short_forms.iter().find(|(full, _)| rest.starts_with(full.as_str()));
            match found.filter(|_| can_start_path(&short)) {
                Some((full, form)) => {
                    short += form;
                    rest = &rest[full.len()..];
                }
                None => {
                    short.push(next);
                    rest = &rest[next.len_utf8()..];
                }
            }
        }
        short
    }

    /// What stands between backticks is code. An odd one belongs to a name, so then all stay as they are.
    pub fn prose(&self, text: &str) -> Markup {
        let text = clip_to(&self.without_folders(text), MAX_SENTENCES);
        let pieces: Vec<&str> = text.split('`').collect();
        html! {
            @if pieces.len().is_multiple_of(2) {
                (text)
            } @else {
                @for (place, piece) in pieces.iter().enumerate() {
                    @if place.is_multiple_of(2) { (piece) } @else { code { (piece) } }
                }
            }
        }
    }

    pub fn facts(&self, facts: &[(&str, String)]) -> Markup {
        html! { dl.facts { @for (label, value) in facts { dt { (label) } dd { (self.prose(value)) } } } }
    }

    pub fn notes(&self, notes: &[String]) -> Markup {
        const MOST: usize = 10;
        html! { @for note in notes.iter().take(MOST) { p.aside { (self.prose(note)) } } }
    }

    /// A command that was cut would be wrong, so advice with one that is too long is left out.
    pub fn advice(&self, advice: &Steps) -> Markup {
        let commands = advice.commands();
        html! {
            @if commands.iter().all(|command| command.len() <= MAX_COMMAND) {
                @if let Some(reach) = &advice.reach { p.aside { (self.prose(reach)) } }
                @for command in &commands {
                    pre { code { (clip_to(&self.without_folders(command), usize::MAX)) } }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shortened(paths: &[&str], text: &str) -> String {
        Words::new(&paths.iter().map(PathBuf::from).collect::<Vec<_>>()).without_folders(text)
    }

    #[test]
    fn files_of_one_name_stay_apart() {
        let paths = ["/srv/east/pods.json", "/srv/west/pods.json", "/srv/a.snap"];
        assert_eq!(
            shortened(&paths, "/srv/a.snap --live pods=/srv/east/pods.json --live /srv/west/pods.json"),
            "a.snap --live pods=east/pods.json --live west/pods.json"
        );
    }

    #[test]
    fn a_command_keeps_its_quoting_and_a_folder_its_content() {
        assert_eq!(shortened(&["/my files/a b"], "doctor '/my files/a b'"), "doctor 'a b'");
        assert_eq!(shortened(&["/srv/-f"], "doctor /srv/-f"), "doctor ./-f");
        assert_eq!(shortened(&["/opt/consul/"], "rm -r /opt/consul/raft/x.tmp"), "rm -r consul/raft/x.tmp");
        assert_eq!(shortened(&["b/a"], "key lab/a is in b/a"), "key lab/a is in a");
    }
}
