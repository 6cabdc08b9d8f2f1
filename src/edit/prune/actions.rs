//! Turns a selection into the calls that would remove the same things from a running cluster. What
//! goes with them is left to the server.

use std::collections::BTreeMap;

use super::{
    select::{Reason, Selection},
    survey::Survey,
};
use crate::{
    analysis::stale::{
        Judgement,
        evidence::{Evidence, Ruling},
    },
    archive::meta::Meta,
    consul::{name_table::ScopeId, names::uuid_text, present::masked_key, tables::RecordType},
    edit::plan::{self, Action, Cluster, OnlinePlan, Removable},
    error::{Error, Result},
    scan::pass::Scanned,
    text::{Safe, Text},
};

fn cannot(what: impl std::fmt::Display) -> Error {
    Error::invalid(format!("a plan can't name {what}"))
        .hint("Nothing was written. Leave it out, or write a pruned snapshot instead.")
}

/// Consul's API is JSON, which has no way to write other bytes.
fn text(bytes: &[u8]) -> Result<String> {
    String::from_utf8(bytes.into())
        .map_err(|_| cannot(format_args!("\"{}\", which is not UTF-8", Safe(bytes))))
}

struct Actions<'a> {
    survey: &'a Survey<'a>,
    list: Vec<Action>,
}

impl Actions<'_> {
    fn add(&mut self, target: Removable, scope: ScopeId, ruling: Ruling, owner: Option<Text>) -> Result<()> {
        let scope = self.survey.catalog.scopes.get(scope);
        let (partition, namespace) = (text(scope.partition)?, text(scope.namespace)?);
        self.list.push(Action {
            target,
            reason: ruling.evidence,
            estimate: ruling.estimate,
            since: ruling.since,
            owner,
            partition,
            namespace,
        });
        Ok(())
    }

    fn add_catalog(&mut self, selection: &Selection, judgement: &Judgement) -> Result<()> {
        let Survey { catalog, facts, .. } = self.survey;
        let ruling = |reason: Option<Reason>, judged: Ruling| {
            if reason == Some(Reason::Dead(judged.evidence)) { judged } else { Evidence::Named.into() }
        };
        let node_name = |id| text(catalog.nodes.name(id));
        // What goes only because its node does is checked and removed with that node.
        let is_own_action = |id| {
            let of_node = selection.nodes[catalog.node_of(id)];
            selection.instances[id].is_some() && (of_node.is_none() || of_node != selection.instances[id])
        };
        let mut sidecars = BTreeMap::<_, Vec<String>>::new();
        let mut leading = Vec::new();
        for (id, instance, service) in catalog.present_instances().filter(|(id, ..)| is_own_action(*id)) {
            match instance
                .serves
                .filter(|&served| is_own_action(served) && catalog.instances[served].serves.is_none())
            {
                Some(served) => sidecars.entry(served).or_default().push(text(catalog.instances.name(id))?),
                None => leading.push((id, service)),
            }
        }
        for (id, service) in leading {
            let (node, scope) = catalog.instances.within(id);
            let target = Removable::Instance {
                node: node_name(node)?,
                id: text(catalog.instances.name(id))?,
                service: text(catalog.services.name(service))?,
                sidecars: sidecars.remove(&id).unwrap_or_default(),
            };
            self.add(
                target,
                scope,
                ruling(selection.instances[id], judgement.instances[id]),
                facts.owner(facts.instances[id].owner),
            )?;
        }
        for (id, _) in selection.checks.iter().filter(|(_, reason)| reason.is_some()) {
            let (node, scope) = catalog.checks.within(id);
            self.add(
                Removable::Check { node: node_name(node)?, id: text(catalog.checks.name(id))? },
                scope,
                Evidence::Named.into(),
                None,
            )?;
        }
        for (id, &reason) in selection.nodes.iter().filter(|(_, reason)| reason.is_some()) {
            self.add(
                Removable::Node { node: node_name(id)? },
                catalog.nodes.within(id),
                ruling(reason, judgement.nodes[id]),
                None,
            )?;
        }
        Ok(())
    }

    fn add_the_rest(&mut self, selection: &Selection, judgement: &Judgement) -> Result<()> {
        let (survey, named) = (self.survey, Ruling::from(Evidence::Named));
        for (session, _) in
            survey.sessions.iter().zip(&selection.sessions).filter(|(_, reason)| reason.is_some())
        {
            let (node, name) = (text(survey.catalog.nodes.name(session.node))?, text(&session.name)?);
            self.add(
                Removable::Session { node, name, index: session.modify_index },
                session.scope,
                named,
                None,
            )?;
        }
        for (prefix, scope, _) in &selection.prefixes {
            self.add(Removable::KeysUnder { prefix: text(prefix)? }, *scope, named, None)?;
        }
        for key in survey.keys.iter().filter(|key| key.is_listed) {
            let masked = masked_key(&key.key, key.session.map(uuid_text).unwrap_or_default().as_bytes());
            if *masked != *key.key {
                return Err(cannot(format_args!(
                    "the key {}, which holds a session's secret ID",
                    Safe(&masked)
                )));
            }
            self.add(Removable::Key { key: text(&key.key)? }, key.scope, named, None)?;
        }
        let judged = survey.facts.tokens.iter().zip(&judgement.tokens).filter(|(_, ruling)| ruling.is_dead());
        let judged = judged.map(|(token, &ruling)| (token.accessor, token.scope, ruling, token.owner));
        for (accessor, scope, ruling, owner) in
            judged.chain(survey.listed_tokens.iter().map(|&(accessor, scope)| (accessor, scope, named, None)))
        {
            let accessor = uuid_text(accessor.ok_or_else(|| cannot("a token that has no accessor"))?);
            self.add(Removable::Token { accessor }, scope, ruling, survey.facts.owner(owner))?;
        }
        match survey.listed_others.keys().find(|(record_type, _)| *record_type != RecordType::TOKEN) {
            Some((record_type, _)) => Err(cannot(format_args!("records of type {record_type}"))),
            None => Ok(()),
        }
    }
}

pub(super) fn plan(
    survey: &Survey<'_>,
    scanned: &Scanned,
    selection: &Selection,
    judgement: &Judgement,
) -> Result<OnlinePlan> {
    let mut actions = Actions { survey, list: Vec::new() };
    actions.add_catalog(selection, judgement)?;
    actions.add_the_rest(selection, judgement)?;
    let meta = scanned.meta.as_ref();
    let mut servers: Vec<String> =
        meta.map(Meta::servers).unwrap_or_default().iter().map(|server| server.id.clone()).collect();
    if servers.is_empty() {
        servers.extend(
            survey
                .catalog
                .nodes
                .iter()
                .filter(|(_, node)| node.is_server)
                .filter_map(|(_, node)| node.uuid.map(uuid_text)),
        );
    }
    Ok(OnlinePlan {
        label: plan::FORMAT.label(),
        cluster: Cluster { datacenter: survey.origin.datacenter.clone(), servers },
        index: survey.origin.last_index(scanned),
        time: meta.and_then(Meta::time),
        actions: actions.list,
    })
}
