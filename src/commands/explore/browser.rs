//! Where the user is, what they have marked, and what each command does to that.

use std::{collections::BTreeSet, mem, sync::Arc, time::Duration};

use foldhash::HashMap;

use super::{
    detail::Detail,
    index::{Index, SharedIndex},
    preview::Preview,
    search::search,
    selection::Unmarkable,
    task::Task,
    tree::{GroupId, Measure, ROOT, TreeRow},
};
use crate::{
    base::error::Result, format::scan::pass::Pass, memory::model::ModelChoice, product::any::AnyProduct,
    schema::secrets::Secrets,
};

/// Most tasks end within this time, and so the screen never shows that they are under way.
const PATIENCE: Duration = Duration::from_millis(8);

#[derive(Clone, Copy)]
pub(crate) enum Keystroke {
    /// Moves by so many rows or lines, and no further than the end.
    Move(isize),
    Open,
    Back,
    Sort,
    Mark,
    UnmarkAll,
    Widen,
    /// Shows a pane. The browser goes back to the list if that is shown already.
    Show(Focus),
    Type(char),
    Erase,
    Quit,
    Leave(Exit),
}

/// What has the screen and the keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Focus {
    List,
    SearchBox,
    Detail,
    Marks,
    Help,
}

/// What the user leaves with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Nothing,
    Command,
    Plan,
}

/// Why the last command did nothing.
#[derive(Clone, Copy)]
pub(crate) enum Notice {
    StillReading,
    NothingMarked,
    InsideMark,
    Unmarkable(Unmarkable),
    NoPlan,
}

/// One list on the way down.
pub(crate) struct OpenGroup {
    pub group: GroupId,
    /// The search text. If there is one, the rows are those under the group that have this text.
    pub search: Option<String>,
    pub rows: Vec<TreeRow>,
    pub cursor: usize,
    /// Whether the user has moved the cursor. Until it has, the cursor stays at the top while rows overtake
    /// each other.
    has_moved: bool,
}

impl OpenGroup {
    fn new(group: GroupId, search: Option<String>) -> Self {
        Self { group, search, rows: Vec::new(), cursor: 0, has_moved: false }
    }

    pub fn row(&self) -> Option<TreeRow> {
        self.rows.get(self.cursor).copied()
    }
}

pub(crate) struct Browser {
    pub index: SharedIndex,
    secrets: Secrets,
    pub level: OpenGroup,
    /// The outermost first.
    pub levels_above: Vec<OpenGroup>,
    pub measure: Measure,
    pub focus: Focus,
    /// The list has the whole width.
    pub is_wide: bool,
    /// The first line that is shown of a text that has the screen.
    pub scroll: usize,
    pub typed: String,
    pub notice: Option<Notice>,
    /// No mark lies inside another.
    pub marks: BTreeSet<TreeRow>,
    /// The detail of the row under the cursor, once it is ready.
    pub detail: Option<Arc<Detail>>,
    detail_row: Option<TreeRow>,
    /// The details of services and nodes, which take long if they have many records.
    known_details: HashMap<TreeRow, Arc<Detail>>,
    pub preview: Option<Preview>,
    reading: Option<Task<()>>,
    searching: Option<Task<Vec<TreeRow>>>,
    describing: Option<Task<Detail>>,
    previewing: Option<Task<Preview>>,
}

impl Browser {
    /// Starts to read the snapshot.
    pub fn open(product: AnyProduct, pass: Pass, choice: ModelChoice, secrets: Secrets) -> Result<Self> {
        let index = SharedIndex::new(product);
        let filled = index.clone();
        Ok(Self {
            index,
            secrets,
            level: OpenGroup::new(ROOT, None),
            levels_above: Vec::new(),
            measure: Measure::Bytes,
            focus: Focus::List,
            is_wide: false,
            scroll: 0,
            typed: String::new(),
            notice: None,
            marks: BTreeSet::new(),
            detail: None,
            detail_row: None,
            known_details: HashMap::default(),
            preview: None,
            reading: Some(Task::start(move |wanted| filled.fill(pass, &choice, wanted))?),
            searching: None,
            describing: None,
            previewing: None,
        })
    }

    pub fn is_reading(&self) -> bool {
        self.reading.is_some()
    }

    pub fn is_searching(&self) -> bool {
        self.searching.is_some()
    }

    /// Whether the screen may change with no key pressed.
    pub fn is_busy(&self) -> bool {
        self.is_reading() || self.is_searching() || self.describing.is_some() || self.previewing.is_some()
    }

    /// Whether the row is marked, or inside one that is.
    pub fn is_marked(&self, index: &Index, row: TreeRow) -> bool {
        self.marks.contains(&row)
            || index.tree().ancestors(row).any(|id| self.marks.contains(&TreeRow::Group(id)))
    }

    /// Sorts the list anew, and keeps the cursor on its row.
    fn refresh(&mut self) {
        let (index, level) = (self.index.read(), &mut self.level);
        let current = level.row().filter(|_| level.has_moved);
        let rows =
            if level.search.is_some() { &level.rows } else { &index.tree().group(level.group).children };
        level.rows = index.tree().sorted(rows, self.measure);
        level.cursor = current.and_then(|row| level.rows.iter().position(|&each| each == row)).unwrap_or(0);
    }

    fn update_detail(&mut self) -> Result<()> {
        let row = self.level.row();
        if row != self.detail_row {
            self.detail_row = row;
            self.detail = row.and_then(|row| self.known_details.get(&row).cloned());
            self.describing = None;
            if let Some(row) = row.filter(|_| self.detail.is_none()) {
                let (index, secrets) = (self.index.clone(), self.secrets);
                self.describing = Some(Task::start(move |wanted| index.read().detail(row, secrets, wanted))?);
            }
        }
        if let Some(detail) = Task::collect(&mut self.describing, PATIENCE)? {
            let detail = Arc::new(detail);
            if let Some(row @ TreeRow::Group(_)) = row.filter(|_| detail.thing.is_some()) {
                self.known_details.insert(row, detail.clone());
            }
            self.detail = Some(detail);
        }
        Ok(())
    }

    fn update_preview(&mut self, patience: Duration) -> Result<()> {
        if self.preview.is_none() && self.previewing.is_none() && !self.marks.is_empty() {
            let (index, marks) = (self.index.clone(), self.marks.clone());
            self.previewing = Some(Task::start(move |wanted| index.read().preview(&marks, wanted))?);
        }
        if let Some(preview) = Task::collect(&mut self.previewing, patience)? {
            self.preview = Some(preview);
        }
        Ok(())
    }

    /// Takes in what the tasks have come up with, and starts those that are due. Call it before drawing.
    pub fn update(&mut self) -> Result<()> {
        if self.is_reading() {
            if Task::collect(&mut self.reading, Duration::ZERO)?.is_some() {
                // The detail was made from a part of the file.
                self.detail_row = None;
            }
            self.refresh();
        }
        if let Some(rows) = Task::collect(&mut self.searching, PATIENCE)? {
            self.level.rows = rows;
            self.refresh();
        }
        self.update_detail()?;
        self.update_preview(Duration::ZERO)
    }

    /// Waits for the preview of the marks. `None` if there are none.
    pub fn take_preview(&mut self) -> Result<Option<Preview>> {
        self.describing = None;
        self.update_preview(Duration::MAX)?;
        Ok(self.preview.take())
    }

    fn descend(&mut self, level: OpenGroup) {
        self.level.has_moved = true;
        self.levels_above.push(mem::replace(&mut self.level, level));
        self.refresh();
    }

    fn ascend(&mut self) {
        if let Some(level) = self.levels_above.pop() {
            self.level = level;
            self.searching = None;
            self.refresh();
        }
    }

    fn start_search(&mut self) -> Result<()> {
        let text = mem::take(&mut self.typed).trim().to_owned();
        self.focus = Focus::List;
        if text.is_empty() {
            return Ok(());
        }
        if self.level.search.is_some() {
            self.ascend();
        }
        let (index, group) = (self.index.clone(), self.level.group);
        self.descend(OpenGroup::new(group, Some(text.clone())));
        self.searching = Some(Task::start(move |wanted| search(&index.read(), group, &text, wanted))?);
        Ok(())
    }

    fn step(&mut self, by: isize) {
        if self.focus == Focus::List {
            let level = &mut self.level;
            level.cursor = level.cursor.saturating_add_signed(by).min(level.rows.len().saturating_sub(1));
            level.has_moved = true;
        } else {
            self.scroll = self.scroll.saturating_add_signed(by);
        }
    }

    fn sort_by_next_measure(&mut self) {
        self.measure = match self.measure {
            Measure::Bytes if self.index.read().product == AnyProduct::Consul => Measure::Memory,
            Measure::Bytes | Measure::Memory => Measure::Count,
            Measure::Count => Measure::Bytes,
        };
        self.level.has_moved = false;
        self.refresh();
    }

    fn toggle_mark(&mut self) -> Result<(), Notice> {
        let Some(row) = self.level.row() else { return Ok(()) };
        if self.is_reading() {
            return Err(Notice::StillReading);
        }
        if !self.marks.remove(&row) {
            let index = self.index.read();
            if self.is_marked(&index, row) {
                return Err(Notice::InsideMark);
            }
            index.check_markable(row).map_err(Notice::Unmarkable)?;
            self.marks.retain(|&mark| index.tree().ancestors(mark).all(|id| TreeRow::Group(id) != row));
            self.marks.insert(row);
        }
        (self.preview, self.previewing) = (None, None);
        if self.focus == Focus::List {
            self.step(1);
        }
        Ok(())
    }

    fn show(&mut self, focus: Focus) {
        match focus {
            _ if focus == self.focus => self.focus = Focus::List,
            Focus::SearchBox if self.is_reading() => self.notice = Some(Notice::StillReading),
            Focus::Marks if self.marks.is_empty() => self.notice = Some(Notice::NothingMarked),
            _ => self.focus = focus,
        }
        self.scroll = 0;
        self.typed.clear();
    }

    fn leave(&mut self, exit: Exit) -> Option<Exit> {
        self.notice = match exit {
            Exit::Command | Exit::Plan if self.marks.is_empty() => Some(Notice::NothingMarked),
            Exit::Plan if self.index.read().product != AnyProduct::Consul => Some(Notice::NoPlan),
            _ => None,
        };
        self.notice.is_none().then_some(exit)
    }

    /// Returns how the user leaves, if they do.
    pub fn run(&mut self, command: Keystroke) -> Result<Option<Exit>> {
        self.notice = None;
        match (command, self.focus) {
            (Keystroke::Leave(exit), _) => return Ok(self.leave(exit)),
            (Keystroke::Quit, Focus::Marks) => return Ok(Some(Exit::Nothing)),
            (Keystroke::Quit, Focus::List) if self.marks.is_empty() => return Ok(Some(Exit::Nothing)),
            // Marks are never lost to one key.
            (Keystroke::Quit, Focus::List) => self.show(Focus::Marks),
            (Keystroke::Back, Focus::List) => self.ascend(),
            (Keystroke::Quit | Keystroke::Back, _) => self.show(Focus::List),
            (Keystroke::Show(focus), _) => self.show(focus),
            (Keystroke::Move(by), _) => self.step(by),
            (Keystroke::Type(character), _) => self.typed.push(character),
            (Keystroke::Erase, _) => _ = self.typed.pop(),
            (Keystroke::Open, Focus::SearchBox) => self.start_search()?,
            (Keystroke::Open, Focus::List) => match self.level.row() {
                Some(TreeRow::Group(group)) => self.descend(OpenGroup::new(group, None)),
                Some(TreeRow::Record(_)) => self.show(Focus::Detail),
                None => {}
            },
            (Keystroke::Mark, Focus::List | Focus::Detail) => self.notice = self.toggle_mark().err(),
            (Keystroke::UnmarkAll, _) => {
                (self.marks, self.preview, self.previewing) = (BTreeSet::new(), None, None);
                self.show(Focus::List);
            }
            (Keystroke::Sort, Focus::List) => self.sort_by_next_measure(),
            (Keystroke::Widen, Focus::List) => self.is_wide = !self.is_wide,
            (Keystroke::Open | Keystroke::Mark | Keystroke::Sort | Keystroke::Widen, _) => {}
        }
        Ok(None)
    }
}
