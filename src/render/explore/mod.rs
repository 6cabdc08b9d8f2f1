//! Draws the explorer: a title, the list and the detail, a status line and a help line.

mod detail;
mod lines;
mod list;
pub(crate) mod marks;
mod status;

use std::sync::Arc;

use ratatui::{
    Frame,
    layout::Rect,
    style::Stylize,
    text::{Line, Span},
};

use self::lines::{lay_out, shorten};
use crate::{
    base::text::Text,
    commands::explore::{
        browser::{Browser, Focus},
        detail::Detail,
        index::Index,
        tree::TreeRow,
    },
};

const MIN_WIDTH: u16 = 40;
const MIN_HEIGHT: u16 = 8;

/// On a narrower screen, the detail is not shown beside the list.
const MIN_WIDTH_FOR_DETAIL: u16 = 72;

/// The title, the list's column names, the status line and the help line.
const LINES_AROUND_ROWS: u16 = 4;

pub(crate) struct Painter {
    file: Text,
    /// The list's first row on the screen, at each depth.
    first_rows: Vec<usize>,
    /// A detail, a width, and the lines that those gave. A record may have thousands.
    laid_out: Option<(Arc<Detail>, u16, Vec<Line<'static>>)>,
    /// How many rows the last screen had room for.
    pub page_rows: u16,
}

fn draw_lines(frame: &mut Frame<'_>, area: Rect, lines: &[Line<'_>]) {
    for (line, place) in lines.iter().zip(area.rows()) {
        frame.render_widget(line, place);
    }
}

/// Draws a text that scrolls. This is for a text that has the whole screen. It keeps `scroll` within the
/// text.
fn draw_scrolled(frame: &mut Frame<'_>, area: Rect, lines: &[Line<'_>], scroll: &mut usize) {
    *scroll = (*scroll).min(lines.len().saturating_sub(area.height.into()));
    draw_lines(frame, area, &lines[*scroll..]);
}

impl Painter {
    pub fn new(file: Text) -> Self {
        Self { file, first_rows: Vec::new(), laid_out: None, page_rows: 1 }
    }

    fn title(&self, browser: &Browser, index: &Index, width: u16) -> Line<'static> {
        let mut steps = vec![self.file.to_string()];
        for level in browser.levels_above.iter().chain([&browser.level]).skip(1) {
            steps.push(match &level.search {
                Some(text) => format!("\"{}\"", Text::from(text.as_str())),
                None => list::short_name(index, TreeRow::Group(level.group)),
            });
        }
        let place = match browser.level.rows.len() {
            0 => String::new(),
            rows => status::describe_place(browser.level.cursor, rows),
        };
        let room = usize::from(width).saturating_sub(place.len() + 3);
        let path = shorten(&steps.join(" > "), room);
        let gap = " ".repeat(room + 1 - Span::raw(path.as_str()).width().min(room));
        Line::from(format!(" {path}{gap}{place} ")).reversed().bold()
    }

    fn detail_lines(&mut self, browser: &Browser, index: &Index, width: u16) -> Vec<Line<'static>> {
        let Some(row) = browser.level.row() else { return Vec::new() };
        let mut lines = detail::heading(index, row, browser.detail.as_deref(), width);
        let Some(detail) = &browser.detail else { return lines };
        let is_current = |(known, known_width, _): &(Arc<Detail>, u16, _)| {
            Arc::ptr_eq(known, detail) && *known_width == width
        };
        if !self.laid_out.as_ref().is_some_and(is_current) {
            self.laid_out = Some((detail.clone(), width, detail::body(index, detail, width)));
        }
        lines.extend(self.laid_out.iter().flat_map(|(_, _, body)| body.iter().cloned()));
        lines
    }

    fn draw_list(&mut self, frame: &mut Frame<'_>, mut area: Rect, browser: &Browser, index: &Index) {
        if !browser.is_wide && area.width >= MIN_WIDTH_FOR_DETAIL {
            let list_width = area.width / 2 + 1;
            let rule = Rect { x: area.x + list_width, width: 1, ..area };
            draw_lines(frame, rule, &vec![Line::from("│").dim(); area.height.into()]);
            let pane = Rect { x: rule.x + 2, width: area.width - list_width - 2, ..area };
            draw_lines(frame, pane, &self.detail_lines(browser, index, pane.width));
            area.width = list_width;
        }
        let (depth, cursor, rows) = (browser.levels_above.len(), browser.level.cursor, self.page_rows.into());
        self.first_rows.resize(depth + 1, 0);
        let first = self.first_rows[depth].clamp((cursor + 1).saturating_sub(rows), cursor);
        self.first_rows[depth] = first;
        draw_lines(frame, area, &list::lines(browser, index, first..first + rows, area.width));
    }

    /// `share_read` is that of the file's bytes.
    pub fn draw(&mut self, frame: &mut Frame<'_>, browser: &mut Browser, share_read: f64) {
        let area = frame.area();
        if area.width < MIN_WIDTH || area.height < MIN_HEIGHT {
            return draw_lines(frame, area, &["The window is too small.".into(), "q quits.".into()]);
        }
        self.page_rows = area.height - LINES_AROUND_ROWS;
        let shared = browser.index.clone();
        let (index, width) = (shared.read(), area.width);
        let body = Rect { y: area.y + 1, height: area.height - 3, ..area };
        draw_lines(frame, area, &[self.title(browser, &index, width)]);
        let text = match browser.focus {
            Focus::List | Focus::SearchBox => None,
            Focus::Detail => Some(self.detail_lines(browser, &index, width)),
            Focus::Marks => Some(lay_out(marks::review(browser, &index), width)),
            Focus::Help => Some(status::help_page()),
        };
        match text {
            Some(lines) => draw_scrolled(frame, body, &lines, &mut browser.scroll),
            None => self.draw_list(frame, body, browser, &index),
        }
        let foot = [status::status_line(browser, &index, share_read), status::help_line(browser, &index)];
        draw_lines(frame, Rect { y: body.bottom(), height: 2, ..area }, &foot);
    }
}
