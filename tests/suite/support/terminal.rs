//! Runs a command on a terminal of 80 by 24, types into it, and reads its screen.
//!
//! `benches/explore.rs` uses this file too.

use std::{
    io::{Read, Write},
    num::NonZeroU16,
    process::{Child, Command},
    sync::{
        Arc,
        mpsc::{self, Receiver},
    },
    thread,
    time::{Duration, Instant},
};

use pty_process::{Size, blocking::Pty};

const ROWS: NonZeroU16 = NonZeroU16::new(24).unwrap();
const COLUMNS: NonZeroU16 = NonZeroU16::new(80).unwrap();

/// Only a fault takes so long.
const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Terminal {
    pub child: Child,
    pub pty: Arc<Pty>,
    pub emulator: vt100::Parser,
    /// All that the command has printed.
    pub printed: Vec<u8>,
    output: Receiver<Vec<u8>>,
}

impl Terminal {
    /// Of `command`, only the program, its arguments and its folder count.
    pub fn start(command: &Command) -> Self {
        let (pty, other_end) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(ROWS.get(), COLUMNS.get())).unwrap();
        let child = pty_process::blocking::Command::new(command.get_program())
            .args(command.get_args())
            .current_dir(command.get_current_dir().unwrap())
            .env("TERM", "xterm")
            .env_remove("NO_COLOR")
            .spawn(other_end)
            .unwrap();
        let (pty, (sender, output)) = (Arc::new(pty), mpsc::channel());
        let reader = pty.clone();
        thread::spawn(move || {
            let mut buffer = [0; 1 << 14];
            while let Ok(length @ 1..) = (&*reader).read(&mut buffer)
                && sender.send(buffer[..length].to_vec()).is_ok()
            {}
        });
        Self { child, pty, emulator: vt100::Parser::new(ROWS, COLUMNS, 0), printed: Vec::new(), output }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> String {
        self.emulator.screen().rows(0, COLUMNS.get()).collect::<Vec<_>>().join("\n")
    }

    /// Returns false if the command has ended, or prints nothing more by then.
    fn take_output(&mut self, deadline: Instant) -> bool {
        let Ok(bytes) = self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) else {
            return false;
        };
        self.emulator.process(&bytes);
        self.printed.extend(bytes);
        true
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, holds: impl Fn(&str) -> bool) -> &mut Self {
        let deadline = Instant::now() + TIMEOUT;
        while !holds(&self.screen()) {
            assert!(self.take_output(deadline), "{what:?} did not come. The screen is:\n{}", self.screen());
        }
        self
    }

    /// Waits for the text.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.wait_until(text, |screen| screen.contains(text))
    }

    /// Waits until the command has printed its last.
    pub fn drain(&mut self) {
        let deadline = Instant::now() + TIMEOUT;
        while self.take_output(deadline) {}
        assert!(Instant::now() < deadline, "it did not end. The screen is:\n{}", self.screen());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}
