//! Tokens and policies, and what in them names other things.

use serde_json::Value as Json;

use super::Context;
use crate::{
    base::{
        names::{Scope, unless_default},
        text::Text,
    },
    commands::show::{
        ShowKind,
        config_entries::ServiceMention,
        directory::{Grants, Policy, Role},
        report::{
            Access, Excerpt, HeldRole, IdentityRow, LinkRow, PolicyPage, RoleRow, RuleRow, ShownThing,
            ThingView, TokenPage, TokenRow,
        },
        texts::{sound_name, text_of},
    },
    product::consul::views::token::TokenView,
};

impl Context<'_> {
    /// The rules that have the name, or a prefix of it. Those for every name are left out.
    pub(super) fn rules_for(&self, kind: ShowKind, scope: Scope<'_>, name: &[u8]) -> Excerpt<RuleRow> {
        let mut rows = Excerpt::default();
        for policy in &self.directory.policies {
            for rule in policy.rules.iter().filter(|rule| !rule.name.0.is_empty()) {
                let is_about_it = match rule.resource.0.strip_prefix(kind.noun().as_bytes()) {
                    Some(b"") => rule.name.0 == name,
                    Some(b"_prefix") => name.starts_with(&rule.name.0),
                    _ => false,
                };
                let mut reach = policy.own.scope();
                if let Some(namespace) = &rule.namespace {
                    reach.namespace = unless_default(&namespace.0);
                }
                if is_about_it && ServiceMention::new(reach, name).reaches(scope) {
                    rows.add(self.most_rows, || RuleRow {
                        policy: policy.own.label(),
                        resource: rule.resource.clone(),
                        name: rule.name.clone(),
                        access: rule.access.clone(),
                    });
                }
            }
        }
        rows
    }

    fn roles_where(&self, test: impl Fn(&Grants) -> bool) -> Excerpt<RoleRow> {
        let row = |role: &Role| RoleRow {
            name: role.name.clone(),
            tokens: self.directory.holders_of(&role.id).count,
        };
        self.listed(self.directory.roles.iter().filter(|role| test(&role.grants)).map(row))
    }

    pub(super) fn access(
        &self,
        kind: ShowKind,
        scope: Scope<'_>,
        name: &[u8],
        tokens: Excerpt<TokenRow>,
    ) -> Access {
        let is_it = |(of, identity): &(ShowKind, ServiceMention)| *of == kind && identity.covers(scope, name);
        Access {
            tokens,
            roles: self.roles_where(|grants| grants.identities.iter().any(is_it)),
            rules: self.rules_for(kind, scope, name),
        }
    }

    pub(crate) fn policy(&self, policy: &Policy) -> ShownThing {
        let view = PolicyPage {
            id: policy.id.clone(),
            description: policy.description.clone(),
            datacenters: policy.datacenters.clone(),
            rules: policy.source.clone(),
            tokens: self.directory.holders_of(&policy.id),
            roles: self.roles_where(|grants| grants.policies.contains(&policy.id)),
        };
        ShownThing {
            name: policy.own.label(),
            cost: self.cost(&policy.load),
            view: ThingView::Policy(view.into()),
        }
    }

    fn policy_links(&self, grants: &Grants) -> Vec<LinkRow> {
        let link = |id: &Text| {
            let policy = self.directory.policies.iter().find(|policy| policy.id == *id);
            LinkRow { id: id.clone(), name: policy.map(|policy| policy.own.label()) }
        };
        grants.policies.iter().map(link).collect()
    }

    fn identity_rows(&self, grants: &Grants) -> Vec<IdentityRow> {
        let catalog = &self.state.catalog;
        let mut rows = Vec::new();
        for (kind, identity) in &grants.identities {
            let is_in_catalog = match kind {
                ShowKind::Node => catalog.present_node(identity.scope(), &identity.name.0).is_some(),
                _ => catalog.service(identity.scope(), &identity.name.0).is_some(),
            };
            rows.push(IdentityRow { kind: *kind, name: identity.label(), is_in_catalog });
        }
        rows
    }

    fn held_role(&self, id: &[u8]) -> HeldRole {
        let (role, nothing) = (self.directory.roles.iter().find(|role| role.id.0 == id), Grants::default());
        let grants = role.map_or(&nothing, |role| &role.grants);
        HeldRole {
            link: LinkRow { id: sound_name(id).into(), name: role.map(|role| role.name.clone()) },
            policies: self.policy_links(grants),
            templated_policies: grants.templates.clone(),
            identities: self.identity_rows(grants),
        }
    }

    pub(super) fn token(&self, token: &TokenView<'_>, fields: &Json) -> TokenPage {
        let grants = Grants::of(token);
        TokenPage {
            description: text_of(&fields["Description"]),
            secret: text_of(&fields["SecretID"]),
            is_local: token.is_local,
            auth_method: text_of(&fields["AuthMethod"]),
            owner: TokenRow::of(token).owner,
            created: token.created,
            age_seconds: self.taken.zip(token.created).map(|(now, then)| now.as_second() - then.as_second()),
            expires: token.expires,
            has_expired: self.taken.zip(token.expires).map(|(now, end)| end <= now),
            identities: self.identity_rows(&grants),
            policies: self.policy_links(&grants),
            templated_policies: grants.templates,
            roles: token.roles.ids().map(|id| self.held_role(id)).collect(),
        }
    }
}
