//! Puts back what is no key: ACLs, config entries, intentions, the catalog and prepared queries.

use serde_json::Value as Json;

use super::{
    Halt, Restorer,
    links::LinkedTo,
    lookup::{Live, collection, own_path, text},
    report::{MissingLink, RestoreOutcome, describe},
};
use crate::commands::{
    apply::report::WhyFailed,
    undo::{
        compare::is_same,
        kind::UndoKind,
        plan::{Object, Replaced, Restoration},
        report::Conflict,
    },
};

/// How Consul starts the description of a token that a login makes.
const OF_LOGIN: &str = "token created via ";

/// Why a thing stays as it is, or `None` if the thing is to be written.
fn reason_to_leave(object: &Object, body: &Json, live: Option<&Live>) -> Option<RestoreOutcome> {
    let conflict = match (live, &object.replaces) {
        (None, None) => return None,
        (None, Some(_)) => Conflict::Deleted,
        (Some(live), _) if is_same(object.kind, body, &live.body) => {
            return Some(RestoreOutcome::AlreadyBack);
        }
        (Some(_), None) => Conflict::CreatedAgain,
        (Some(live), Some(Replaced::Index(index))) if live.index == Some(*index) => return None,
        (Some(live), Some(Replaced::Body(left))) if is_same(object.kind, left, &live.body) => return None,
        (Some(_), Some(_)) => Conflict::Changed,
    };
    Some(RestoreOutcome::Conflict(conflict))
}

/// The method and the path of the request that writes a thing.
fn request(object: &Object, body: &Json, live: Option<&Live>, query: &str) -> (&'static str, String) {
    let kind = object.kind;
    let all = format!("{}?{query}", collection(kind));
    match (kind, &object.replaces) {
        (UndoKind::ConfigEntry, _) => {
            ("PUT", format!("{all}&cas={}", live.and_then(|live| live.index).unwrap_or(0)))
        }
        (UndoKind::Node | UndoKind::Instance | UndoKind::Check, _) => ("PUT", all),
        (_, Some(_)) => ("PUT", format!("{}?{query}", own_path(kind, &object.id, body))),
        (UndoKind::Intention | UndoKind::Query, None) => ("POST", all),
        (_, None) => ("PUT", all),
    }
}

impl Restorer<'_> {
    fn obstacle_in_catalog(&self, body: &Json, query: &str) -> Result<Option<Conflict>, Halt> {
        if self.has_agent(text(body, "Node"), query)? {
            return Ok(Some(Conflict::AgentJoined));
        }
        Ok(self.is_node_id_taken(body, query)?.then_some(Conflict::NameTaken))
    }

    pub(super) fn restore_object(
        &mut self,
        restoration: &Restoration,
        object: &Object,
    ) -> Result<RestoreOutcome, Halt> {
        let (kind, query) = (object.kind, self.query(restoration));
        let mut body = Json::Object(object.body.clone());
        // Only a plan of snaptool 0.1 has such a token.
        if kind == UndoKind::Token
            && object.replaces.is_none()
            && text(&body, "Description").starts_with(OF_LOGIN)
        {
            return Ok(RestoreOutcome::Failed(WhyFailed::LoginToken));
        }
        if let Some(target) = self.link_not_back(&body) {
            return Ok(RestoreOutcome::Failed(WhyFailed::LinkNotBack(target)));
        }
        // No session is revived, and a passing check would invent a leader.
        if kind == UndoKind::Check && text(&body["Check"], "Type") == "session" {
            body["Check"]["Status"] = "critical".into();
            body["Check"]["Output"] = "".into();
        }
        let missing = self.renew_links(kind, &mut body, &query)?;

        let mut live = self.find(kind, &object.id, &body, &query)?;
        if live.is_none() && object.replaces.is_none() {
            live = self.find_twin(kind, &body, &query)?;
        }
        if let Some(outcome) = reason_to_leave(object, &body, live.as_ref()) {
            // Nobody is linked to a namesake that grants something else.
            if let (RestoreOutcome::AlreadyBack, Some(live)) = (&outcome, live) {
                self.learn_target(object, LinkedTo::Id(live.id));
            }
            return Ok(outcome);
        }
        if kind.is_in_catalog() {
            if let Some(conflict) = self.obstacle_in_catalog(&body, &query)? {
                return Ok(RestoreOutcome::Conflict(conflict));
            }
            // The node may have changed since. Consul still creates it if it is absent.
            body["SkipNodeUpdate"] = (kind != UndoKind::Node).into();
        }

        let (method, path) = request(object, &body, live.as_ref(), &query);
        let written = self.write(method, &path, body.to_string().as_bytes())?;
        if written == false {
            return Ok(RestoreOutcome::Conflict(Conflict::Changed));
        }
        if !self.api.dry_run {
            self.learn_target(object, LinkedTo::Id(text(&written, "ID").into()));
        } else if object.replaces.is_none() {
            self.learn_target(object, LinkedTo::ToBeCreated);
        }
        for target in missing {
            self.report.changes.missing_links.push(MissingLink { holder: describe(restoration), target });
        }
        Ok(RestoreOutcome::PutBack)
    }
}
