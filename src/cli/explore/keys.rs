//! What each key means.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::commands::explore::browser::{Exit, Focus, Keystroke};

fn in_search_box(key: KeyCode) -> Option<Keystroke> {
    Some(match key {
        KeyCode::Char(character) => Keystroke::Type(character),
        KeyCode::Backspace => Keystroke::Erase,
        KeyCode::Enter => Keystroke::Open,
        KeyCode::Esc => Keystroke::Back,
        _ => return None,
    })
}

fn with_control(key: KeyCode, focus: Focus, page: isize) -> Option<Keystroke> {
    Some(match key {
        KeyCode::Char('c') => Keystroke::Leave(Exit::Nothing),
        // Some terminals send this for the backspace key.
        KeyCode::Char('h') => return plain(KeyCode::Backspace, focus, page),
        KeyCode::Char('f') => Keystroke::Move(page),
        KeyCode::Char('b') => Keystroke::Move(-page),
        KeyCode::Char('d') => Keystroke::Move(page / 2),
        KeyCode::Char('u') => Keystroke::Move(-page / 2),
        _ => return None,
    })
}

fn plain(key: KeyCode, focus: Focus, page: isize) -> Option<Keystroke> {
    if focus == Focus::SearchBox {
        return in_search_box(key);
    }
    Some(match key {
        KeyCode::Up | KeyCode::Char('k') => Keystroke::Move(-1),
        KeyCode::Down | KeyCode::Char('j') => Keystroke::Move(1),
        KeyCode::PageUp => Keystroke::Move(-page),
        KeyCode::PageDown => Keystroke::Move(page),
        KeyCode::Home | KeyCode::Char('g') => Keystroke::Move(isize::MIN),
        KeyCode::End | KeyCode::Char('G') => Keystroke::Move(isize::MAX),
        KeyCode::Right | KeyCode::Enter | KeyCode::Char('l') => Keystroke::Open,
        KeyCode::Left | KeyCode::Esc | KeyCode::Backspace | KeyCode::Char('h') => Keystroke::Back,
        KeyCode::Tab => Keystroke::Show(Focus::Detail),
        KeyCode::Char('/') => Keystroke::Show(Focus::SearchBox),
        KeyCode::Char('?') => Keystroke::Show(Focus::Help),
        KeyCode::Char('m') => Keystroke::Show(Focus::Marks),
        KeyCode::Char('s') => Keystroke::Sort,
        KeyCode::Char('w') => Keystroke::Widen,
        KeyCode::Char(' ') => Keystroke::Mark,
        KeyCode::Char('u') => Keystroke::UnmarkAll,
        KeyCode::Char('c') => Keystroke::Leave(Exit::Command),
        KeyCode::Char('p') => Keystroke::Leave(Exit::Plan),
        KeyCode::Char('q') => Keystroke::Quit,
        _ => return None,
    })
}

/// `page` is the number of rows on the screen.
pub(super) fn command(key: KeyEvent, focus: Focus, page: isize) -> Option<Keystroke> {
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        with_control(key.code, focus, page)
    } else {
        plain(key.code, focus, page)
    }
}
