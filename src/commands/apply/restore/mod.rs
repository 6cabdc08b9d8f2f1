//! Carries an undo's plan out.
//!
//! What was deleted is created only if it is still absent, and what was overwritten is reverted only if
//! it is still as the plan found it. Keys and config entries are written by check-and-set. For the other
//! kinds Consul has no such write, so each is read just before.

mod keys;
mod links;
mod lookup;
mod objects;
pub(crate) mod report;

use foldhash::HashMap;
use serde_json::Value as Json;

use self::{
    keys::KeyBatch,
    links::LinkedTo,
    report::{RestoreOutcome, Restored},
};
use super::{
    api,
    api::Api,
    executor::{ApplyOptions, Executed, execute},
    report::WhyFailed,
};
use crate::{
    base::error::{Error, Result},
    commands::undo::{
        kind::UndoKind,
        plan::{PutBack, Restoration, UndoPlan},
    },
    server::client::{Answer, Client},
};

/// Consul also answers 500 for an entry that needs a later one, and those get further rounds anyway.
const CONFIG_ENTRY_ATTEMPTS: u32 = 2;

/// Why one thing was not put back.
enum Halt {
    /// The reason for a refusal, in Consul's words. The run goes on.
    Refused(String),
    /// The write may or may not have been applied, and may work if it is sent again.
    Unsure(Unsure),
    Error(Error),
}

enum Unsure {
    /// Consul answers a request that it refuses as it answers one that it should be sent again.
    Answered(String),
    NoAnswer(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

fn describe(answer: &Answer) -> String {
    format!("HTTP {}: {}", answer.status, answer.safe_text())
}

impl Halt {
    fn refused(answer: &Answer) -> Self {
        Self::Refused(describe(answer))
    }

    /// What it is once no attempt is left: the reason for one failure, or the error that ends the run.
    fn settled(self) -> Result<String> {
        match self {
            Self::Refused(why) | Self::Unsure(Unsure::Answered(why)) => Ok(why),
            Self::Error(error) | Self::Unsure(Unsure::NoAnswer(error)) => Err(error),
        }
    }
}

struct Restorer<'a> {
    api: Api<'a>,
    report: &'a mut Executed<Restored>,
    keys: KeyBatch,
    /// The new IDs of links. By the ID that a policy or a role had, what a link to it must name now.
    targets: HashMap<String, LinkedTo>,
    /// The lists that have been read, by their paths.
    lists: HashMap<String, Vec<Json>>,
    /// The config entries that Consul has refused, with its reasons. They may need a later one.
    waiting: Vec<(Restoration, String)>,
    progress: &'a dyn Fn(u64),
}

impl Restorer<'_> {
    fn settle(&mut self, restoration: &Restoration, outcome: RestoreOutcome) {
        self.report.add(restoration, outcome);
        (self.progress)(1);
    }

    fn query(&self, restoration: &Restoration) -> String {
        self.api.query_in(&restoration.partition, &restoration.namespace)
    }

    /// Sends a write. It is sent once, since a second one might create a second thing. [`Self::persist`]
    /// looks first.
    fn write(&mut self, method: &str, path: &str, body: &[u8]) -> Result<Json, Halt> {
        if self.api.dry_run {
            return Ok(Json::Null);
        }
        self.api.pace(1);
        self.api.require_no_signal()?;
        let answer = self.api.client.call(method, path, body).map_err(|error| {
            let error = self.api.failure("write", &error.to_string()).hint("Running this again is safe.");
            Halt::Unsure(Unsure::NoAnswer(error))
        })?;
        if api::is_passing(&answer) {
            return Err(Halt::Unsure(Unsure::Answered(describe(&answer))));
        }
        if answer.status != 200 {
            return Err(Halt::refused(&answer));
        }
        Ok(serde_json::from_slice(&answer.body).unwrap_or_default())
    }

    /// Repeats a step that reads the cluster and then writes, for as long as its write is unsure.
    fn persist(
        &mut self,
        attempts: u32,
        step: impl Fn(&mut Self) -> Result<RestoreOutcome, Halt>,
    ) -> Result<RestoreOutcome, Halt> {
        let mut attempt = 1;
        loop {
            match step(self) {
                Err(Halt::Unsure(_)) if attempt < attempts => api::pause_after(attempt),
                // An earlier attempt has gone through.
                Ok(RestoreOutcome::AlreadyBack) if attempt > 1 => return Ok(RestoreOutcome::PutBack),
                outcome => return outcome,
            }
            self.lists.clear();
            attempt += 1;
        }
    }

    fn restore(&mut self, restoration: Restoration) -> Result<()> {
        if !self.api.has_scope(&restoration.partition, &restoration.namespace) {
            self.settle(&restoration, RestoreOutcome::Failed(WhyFailed::NoSuchScope));
            return Ok(());
        }
        let is_config_entry = restoration.kind() == UndoKind::ConfigEntry;
        let attempts = if is_config_entry { CONFIG_ENTRY_ATTEMPTS } else { api::ATTEMPTS };
        let outcome = match &restoration.put_back {
            PutBack::Key(_) => return self.queue_key(restoration),
            PutBack::Object(object) => {
                self.flush_keys()?;
                let outcome = self.persist(attempts, |own| own.restore_object(&restoration, object));
                self.learn_if_not_back(object, &outcome);
                outcome
            }
            PutBack::Links(links) => {
                self.flush_keys()?;
                self.persist(attempts, |own| own.relink(&restoration, links))
            }
        };
        match outcome {
            Ok(outcome) => self.settle(&restoration, outcome),
            Err(halt) if is_config_entry => self.waiting.push((restoration, halt.settled()?)),
            Err(halt) => {
                self.settle(&restoration, RestoreOutcome::Failed(WhyFailed::Refused(halt.settled()?)))
            }
        }
        Ok(())
    }

    /// Entries of one kind may need each other, and a revert may need a later kind reverted first.
    fn retry_config_entries(&mut self) -> Result<()> {
        let mut waited = usize::MAX;
        while self.waiting.len() < waited {
            waited = self.waiting.len();
            for (restoration, _) in std::mem::take(&mut self.waiting).into_iter().rev() {
                self.restore(restoration)?;
            }
        }
        Ok(())
    }

    fn carry_out(&mut self, plan: &UndoPlan<'_>) -> Result<()> {
        plan.for_each(|restoration| self.restore(restoration))?;
        self.flush_keys()?;
        self.retry_config_entries()
    }
}

/// Carries an undo's plan out. `progress` is told how many more restorations have been settled.
pub(crate) fn restore(
    plan: &UndoPlan<'_>,
    client: &Client,
    options: &ApplyOptions,
    progress: &dyn Fn(u64),
) -> Result<Executed<Restored>> {
    execute(&plan.cluster, client, options, |api, report| {
        let mut restorer = Restorer {
            api,
            report,
            keys: KeyBatch::default(),
            targets: HashMap::default(),
            lists: HashMap::default(),
            waiting: Vec::new(),
            progress,
        };
        let ended = restorer.carry_out(plan);
        for (restoration, why) in std::mem::take(&mut restorer.waiting) {
            restorer.settle(&restoration, RestoreOutcome::Failed(WhyFailed::Refused(why)));
        }
        ended
    })
}
