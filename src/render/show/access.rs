//! Tokens and policies.

use bstr::ByteSlice;

use super::{PageFields, join};
use crate::{
    base::{
        text::{Safe, Text},
        units::{all_of, counted, seconds, time},
    },
    commands::show::report::{
        Access, Excerpt, HeldRole, IdentityRow, LinkRow, PolicyPage, RoleRow, RuleRow, TemplateRow,
        TokenPage, TokenRow,
    },
    render::page::{Page, Tone},
};

/// The JSON has all of a policy's rules.
const RULE_LINES_SHOWN: usize = 12;

/// Leaves the rest of the line to the accessor.
const DESCRIPTION_SHOWN: usize = 24;

pub(super) fn describe_rule(rule: &RuleRow) -> String {
    format!("{} ({} \"{}\": {})", rule.policy, rule.resource, rule.name, rule.access)
}

fn describe_role(role: &RoleRow) -> String {
    format!("{} ({})", role.name, counted(role.tokens, "token"))
}

/// A token's description. Its end is what tells one login from another.
fn describe_token(token: &TokenRow) -> String {
    let description: Vec<char> =
        token.owner.as_ref().unwrap_or(&token.description).to_string().chars().collect();
    let start = description.len().saturating_sub(DESCRIPTION_SHOWN);
    let (cut, end) = if start > 0 { ("…", &description[start + 1..]) } else { ("", &description[..]) };
    format!("{} {cut}{}", token.accessor, String::from_iter(end))
}

pub(super) fn add_access(access: &Access, fields: &mut PageFields) {
    fields.rows("Tokens", &access.tokens, describe_token);
    fields.list("Roles", join(&access.roles, describe_role));
    fields.list("Policy rules", join(&access.rules, describe_rule));
}

fn describe_link(link: &LinkRow) -> String {
    match &link.name {
        Some(name) => name.to_string(),
        None => format!("{} (not in the snapshot)", link.id),
    }
}

fn describe_identity(identity: &IdentityRow) -> String {
    let absence = if identity.is_in_catalog { "" } else { " (not in the catalog)" };
    format!("{} {}{absence}", identity.kind.noun(), identity.name)
}

fn describe_template(row: &TemplateRow) -> String {
    let filled_in = if row.name.0.is_empty() { String::new() } else { format!(" for {}", row.name) };
    format!("{}{filled_in} ({})", row.template, row.allows.unwrap_or("its rules are unknown to snaptool"))
}

fn describe_held_role(role: &HeldRole) -> String {
    let policies = role.policies.iter().map(|policy| format!("policy {}", describe_link(policy)));
    let templates = role.templated_policies.iter().map(describe_template);
    match all_of(policies.chain(templates).chain(role.identities.iter().map(describe_identity))) {
        grants if grants.is_empty() => describe_link(&role.link),
        grants => format!("{}, with {grants}", describe_link(&role.link)),
    }
}

pub(super) fn token(name: &Text, view: &TokenPage, page: &mut Page, fields: &mut PageFields) {
    let reach = if view.is_local { "local" } else { "global" };
    let mut sentences = match view.age_seconds {
        Some(age @ 0..) => {
            format!("The {reach} token {name} was {} old when the snapshot was taken.", seconds(age as f64))
        }
        _ => format!("The snapshot doesn't show how old the {reach} token {name} was."),
    };
    if view.has_expired == Some(true) {
        sentences += " It had expired.";
    }
    page.say(Tone::Plain, sentences);
    fields.text("Description", &view.description);
    if let Some(owner) = &view.owner {
        fields.text("Owner", owner);
    }
    fields.text("Auth method", &view.auth_method);
    fields.list("Identities", all_of(view.identities.iter().map(describe_identity)));
    fields.list("Own policies", all_of(view.policies.iter().map(describe_link)));
    if !view.templated_policies.is_empty() {
        fields.rows("Templated", &Excerpt::of(&view.templated_policies, usize::MAX), |row| {
            describe_template(row)
        });
    }
    fields.rows("Roles", &Excerpt::of(&view.roles, usize::MAX), |role| describe_held_role(role));
    fields.text("Created", view.created.map(time).unwrap_or_default());
    fields.text("Expires", view.expires.map_or("never".into(), time));
    fields.text("Secret", &view.secret);
}

pub(super) fn policy(name: &Text, view: &PolicyPage, page: &mut Page, fields: &mut PageFields) {
    let (tokens, roles) = (counted(view.tokens.count, "token"), counted(view.roles.count, "role"));
    page.say(Tone::Plain, format!("The policy {name} is linked by {tokens} and {roles}."));
    fields.text("ID", &view.id);
    fields.text("Description", &view.description);
    fields.text("Datacenters", all_of(&view.datacenters));
    fields.rows("Tokens", &view.tokens, describe_token);
    fields.list("Roles", join(&view.roles, describe_role));
    let lines =
        Excerpt::of(view.rules.0.lines().filter(|line| !line.trim_ascii().is_empty()), RULE_LINES_SHOWN);
    fields.rows("Rules", &lines, |line| Safe(&line.replace("\t", "  ")).to_string());
}
