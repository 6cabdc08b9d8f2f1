//! Takes the terminal over, and gives it back however the explorer ends.

use std::{io, mem, time::Duration};

use ratatui::{
    DefaultTerminal,
    crossterm::{cursor, event, execute},
};

use super::keys;
use crate::{
    base::{
        error::{Error, Result},
        interrupt,
    },
    commands::explore::browser::{Browser, Exit},
    render::explore::Painter,
};

/// How often the screen is drawn while a task runs.
const TICK: Duration = Duration::from_millis(100);

/// ratatui has a panic restore the terminal.
struct TakenTerminal {
    terminal: DefaultTerminal,
    _on_signal: interrupt::Guard,
}

/// A terminal that has gone needs no restoring, and has nowhere to show an error.
fn restore() {
    let _ = ratatui::try_restore();
    let _ = execute!(io::stdout(), cursor::Show);
}

fn restore_for_good() {
    // The process is about to end, and until then nothing may draw again.
    mem::forget(io::stdout().lock());
    restore();
}

impl Drop for TakenTerminal {
    fn drop(&mut self) {
        restore();
    }
}

fn unusable(error: io::Error) -> Error {
    Error::io("use the terminal", &error)
}

/// Runs the commands of all keys that have been pressed. It waits for one unless a task is running.
fn take_keys(browser: &mut Browser, page: isize) -> Result<Option<Exit>> {
    let mut has_event = !browser.is_busy() || event::poll(TICK).map_err(unusable)?;
    while has_event {
        if let Some(key) = event::read().map_err(unusable)?.as_key_press_event()
            && let Some(command) = keys::command(key, browser.focus, page)
            && let Some(exit) = browser.run(command)?
        {
            return Ok(Some(exit));
        }
        has_event = event::poll(Duration::ZERO).map_err(unusable)?;
    }
    Ok(None)
}

pub(super) fn browse(
    browser: &mut Browser,
    mut painter: Painter,
    share_read: impl Fn() -> f64,
) -> Result<Exit> {
    let taken = interrupt::guarded(|| ratatui::try_init().map(|terminal| (terminal, restore_for_good)));
    let (terminal, on_signal) = taken.inspect_err(|_| restore()).map_err(unusable)?;
    let mut screen = TakenTerminal { terminal, _on_signal: on_signal };
    loop {
        browser.update()?;
        screen.terminal.draw(|frame| painter.draw(frame, browser, share_read())).map_err(unusable)?;
        if let Some(exit) = take_keys(browser, painter.page_rows as isize)? {
            return Ok(exit);
        }
    }
}
