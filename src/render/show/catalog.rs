//! Services and nodes.

use super::{PageFields, Room, access, join, join_with, or_unnamed};
use crate::{
    base::{
        text::Text,
        units::{all_of, count, counted, some_of},
    },
    commands::show::report::{
        Declared, EntryRow, InstanceCounts, InstanceHealth, InstanceList, IntentionRow, NodePage, NodeStatus,
        ServicePage, ShownInstance,
    },
    render::page::{Align, Page, Tone},
};

fn describe_health(health: InstanceHealth) -> &'static str {
    match health {
        InstanceHealth::Critical => "critical",
        InstanceHealth::NodeFailed => "node failed",
        InstanceHealth::NodeCritical => "node critical",
        InstanceHealth::Warning => "warning",
        InstanceHealth::NoChecks => "no checks",
        InstanceHealth::Passing => "passing",
    }
}

/// `3 instances (1 critical) and 3 sidecars`
pub(crate) fn describe_counts(counts: InstanceCounts) -> String {
    let describe = |all: u64, critical: u64, noun: &str| match (all, critical) {
        (0, _) => format!("no {noun}s"),
        (_, 0) => counted(all, noun),
        _ => format!("{} ({} critical)", counted(all, noun), count(critical)),
    };
    let instances = describe(counts.instances, counts.critical, "instance");
    match counts.sidecars {
        0 => instances,
        _ => format!("{instances} and {}", describe(counts.sidecars, counts.critical_sidecars, "sidecar")),
    }
}

fn tone(counts: InstanceCounts) -> Tone {
    if counts.critical + counts.critical_sidecars > 0 { Tone::Warning } else { Tone::Plain }
}

/// `beside` is the column that differs between the rows: their node, or their service.
fn add_instances(
    catalog: &InstanceList,
    beside: (&str, fn(&ShownInstance) -> &Text),
    room: Room,
    page: &mut Page,
) {
    let listed = &catalog.instances;
    let longest =
        |length: &dyn Fn(&ShownInstance) -> usize| listed.items.iter().map(length).max().unwrap_or(0);
    let names = longest(&|row| row.id.0.len()) + longest(&|row| beside.1(row).0.len());
    let is_wide = room == Room::Wide;
    // Long names leave no room for the other columns, which the JSON has too.
    let (has_beside, has_address) = (is_wide && names <= 56, is_wide && names <= 36);
    let tells_more =
        |row: &ShownInstance| row.sidecar.is_some_and(|sidecar| has_beside || sidecar != row.health);
    let has_sidecars = is_wide && listed.items.iter().any(tells_more);
    let titles = ["Instance", beside.0, "Address", "Health", "Sidecar"];
    let is_shown = [true, has_beside, has_address, true, has_sidecars];
    let places: Vec<usize> = (0..titles.len()).filter(|&place| is_shown[place]).collect();
    let mut rows = Vec::new();
    for row in &listed.items {
        let (health, sidecar) = (describe_health(row.health), row.sidecar.map_or("-", describe_health));
        let cells = [
            row.id.to_string(),
            beside.1(row).to_string(),
            row.address.to_string(),
            health.into(),
            sidecar.into(),
        ];
        rows.push(places.iter().map(|&place| cells[place].clone()).collect());
    }
    if listed.left_out() > 0 {
        let mut more = vec![String::new(); places.len()];
        more[0] = format!("({} more)", count(listed.left_out()));
        rows.push(more);
    }
    let columns: Vec<(&str, Align)> = places.iter().map(|&place| (titles[place], Align::Left)).collect();
    page.table(&columns, rows);
}

fn describe_declared(declared: &Declared) -> String {
    format!("{} ({})", declared.name, counted(declared.proxies, "proxy"))
}

fn describe_intention(intention: &IntentionRow) -> String {
    let action = match intention.http_rules {
        0 => intention.action.to_string(),
        rules => counted(rules as u64, "HTTP rule"),
    };
    let condition = match &intention.jwt_providers[..] {
        [] => String::new(),
        providers => format!(", with a JWT from {}", all_of(providers)),
    };
    format!("{} to {}: {action}{condition}", intention.source, intention.destination)
}

fn describe_gateway(entry: &EntryRow) -> String {
    match &entry.other_ends[..] {
        _ if entry.by_wildcard => format!("{} {} (by *)", entry.kind, entry.name),
        [] => format!("{} {}", entry.kind, entry.name),
        gateways => format!("{} {} (from {})", entry.kind, entry.name, all_of(gateways)),
    }
}

fn describe_route(route: &EntryRow) -> String {
    let services = if route.other_ends.is_empty() { "no service".into() } else { all_of(&route.other_ends) };
    format!("{} {} (to {services})", route.kind, route.name)
}

fn describe_entry(entry: &EntryRow) -> String {
    match entry.field.split_once('.') {
        Some((field, _)) if !entry.by_wildcard => format!("{} {} (in {field})", entry.kind, entry.name),
        _ => describe_gateway(entry),
    }
}

pub(super) fn service(name: &Text, view: &ServicePage, room: Room, page: &mut Page, fields: &mut PageFields) {
    let counts = view.catalog.counts;
    let sentence = match counts.nodes {
        0 => format!("The service {name} has no instances, but other records name it."),
        nodes => format!("The service {name} has {} on {}.", describe_counts(counts), counted(nodes, "node")),
    };
    page.say(tone(counts), sentence);
    add_instances(&view.catalog, ("Node", |row| &row.node), room, page);
    fields.text("Virtual IPs", all_of(&view.virtual_ips));
    fields.list("Upstreams", join(&view.upstreams, describe_declared));
    fields.list("Callers", join(&view.callers, describe_declared));
    fields.list("Intentions in", join_with("; ", &view.intentions_in, describe_intention));
    fields.list("Intentions out", join_with("; ", &view.intentions_out, describe_intention));
    fields.list("Gateways", join(&view.gateways, describe_gateway));
    fields.text("Routes", join(&view.routes, describe_route));
    fields.list("Config entries", join(&view.config_entries, describe_entry));
    fields.list("Queries", join(&view.queries, or_unnamed));
    access::add_access(&view.access, fields);
}

/// What follows "the node".
pub(super) fn describe_status(status: NodeStatus) -> &'static str {
    match status {
        NodeStatus::NotInCatalog => "is not in the catalog",
        NodeStatus::NoAgent => "has no agent in this cluster",
        NodeStatus::AgentAlive => "has an agent that is alive",
        NodeStatus::AgentFailed => "has an agent that has failed",
    }
}

pub(super) fn node(name: &Text, view: &NodePage, room: Room, page: &mut Page, fields: &mut PageFields) {
    let counts = view.catalog.counts;
    let role = if view.is_server { "server" } else { "node" };
    let mut sentences = format!("The {role} {name} {}.", describe_status(view.status));
    if view.in_maintenance {
        sentences += " It is in maintenance.";
    }
    page.say(tone(counts), format!("{sentences} It has {}.", describe_counts(counts)));
    add_instances(&view.catalog, ("Service", |row| &row.service), room, page);
    fields.text("Address", &view.own.address);
    fields.text("ID", &view.own.id);
    fields.text("Meta", some_of(view.own.meta.iter().map(|(key, value)| format!("{key}={value}")), 8));
    fields.list("Node checks", join(&view.checks, |check| format!("{} ({})", check.id, check.status)));
    fields.list("Sessions", join(&view.sessions, |session| or_unnamed(&session.name)));
    access::add_access(&view.access, fields);
}
