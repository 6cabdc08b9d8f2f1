//! What each key means.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::commands::explore::browser::{Command, Exit, Focus};

fn in_search_box(key: KeyCode) -> Option<Command> {
    Some(match key {
        KeyCode::Char(character) => Command::Type(character),
        KeyCode::Backspace => Command::Erase,
        KeyCode::Enter => Command::Open,
        KeyCode::Esc => Command::Back,
        _ => return None,
    })
}

fn with_control(key: KeyCode, focus: Focus, page: isize) -> Option<Command> {
    Some(match key {
        KeyCode::Char('c') => Command::Leave(Exit::Nothing),
        // Some terminals send this for the backspace key.
        KeyCode::Char('h') => return plain(KeyCode::Backspace, focus, page),
        KeyCode::Char('f') => Command::Move(page),
        KeyCode::Char('b') => Command::Move(-page),
        KeyCode::Char('d') => Command::Move(page / 2),
        KeyCode::Char('u') => Command::Move(-page / 2),
        _ => return None,
    })
}

fn plain(key: KeyCode, focus: Focus, page: isize) -> Option<Command> {
    if focus == Focus::SearchBox {
        return in_search_box(key);
    }
    Some(match key {
        KeyCode::Up | KeyCode::Char('k') => Command::Move(-1),
        KeyCode::Down | KeyCode::Char('j') => Command::Move(1),
        KeyCode::PageUp => Command::Move(-page),
        KeyCode::PageDown => Command::Move(page),
        KeyCode::Home | KeyCode::Char('g') => Command::Move(isize::MIN),
        KeyCode::End | KeyCode::Char('G') => Command::Move(isize::MAX),
        KeyCode::Right | KeyCode::Enter | KeyCode::Char('l') => Command::Open,
        KeyCode::Left | KeyCode::Esc | KeyCode::Backspace | KeyCode::Char('h') => Command::Back,
        KeyCode::Tab => Command::Show(Focus::Detail),
        KeyCode::Char('/') => Command::Show(Focus::SearchBox),
        KeyCode::Char('?') => Command::Show(Focus::Help),
        KeyCode::Char('m') => Command::Show(Focus::Marks),
        KeyCode::Char('s') => Command::Sort,
        KeyCode::Char('w') => Command::Widen,
        KeyCode::Char(' ') => Command::Mark,
        KeyCode::Char('u') => Command::UnmarkAll,
        KeyCode::Char('c') => Command::Leave(Exit::Command),
        KeyCode::Char('p') => Command::Leave(Exit::Plan),
        KeyCode::Char('q') => Command::Quit,
        _ => return None,
    })
}

/// `page` is the number of rows on the screen.
pub(super) fn command(key: KeyEvent, focus: Focus, page: isize) -> Option<Command> {
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        with_control(key.code, focus, page)
    } else {
        plain(key.code, focus, page)
    }
}
