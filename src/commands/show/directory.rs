//! What the config entries, intentions, queries, policies and roles say. A state has few of them.

use foldhash::HashMap;
use serde_json::Value as Json;

use super::{
    ShowKind,
    config_entries::{Intention, NamingField, ServiceMention, naming_fields},
    mentions::identities,
    report::{Excerpt, TemplateRow, TokenRow},
    texts::{decoded, items_of, sound_name, text_of},
};
use crate::{
    base::text::Text,
    evidence::owner::Owner,
    memory::load::Load,
    product::{
        any::AnyProduct,
        consul::{
            entry::Entry,
            identity::Identity,
            owners::identities::templated_policies,
            policy_rules,
            policy_rules::Rule,
            registrars::login_pod,
            state::{
                Analysis, CatalogDetail, Parts, Seen, State,
                virtual_ips::{address_at, offset_of},
            },
            tables::RecordType,
            views::{on_demand::VirtualIp, row::Row, token::TokenView},
        },
    },
    schema::secrets::Secrets,
};

pub(crate) struct Policy {
    pub ordinal: u64,
    pub id: Text,
    pub own: ServiceMention,
    pub description: Text,
    pub datacenters: Vec<Text>,
    pub source: Text,
    pub rules: Vec<Rule>,
    pub load: Load,
}

/// What a token or a role grants.
#[derive(Default)]
pub(crate) struct Grants {
    pub policies: Vec<Text>,
    pub templates: Vec<TemplateRow>,
    pub identities: Vec<(ShowKind, ServiceMention)>,
}

pub(crate) struct Role {
    pub id: Text,
    pub name: Text,
    pub grants: Grants,
}

pub(crate) struct Query {
    pub name: Text,
    pub service: ServiceMention,
    /// The masked ID of the session that it ends with.
    pub session: Text,
}

#[derive(Default)]
pub(crate) struct Directory {
    pub(super) naming_fields: Vec<NamingField>,
    pub(super) intentions: Vec<Intention>,
    /// The services outside the catalog that a `service-defaults` entry gives addresses.
    pub(super) destinations: Vec<ServiceMention>,
    pub(super) virtual_ips: Vec<(ServiceMention, Vec<Text>)>,
    pub(super) queries: Vec<Query>,
    pub(super) policies: Vec<Policy>,
    pub(super) roles: Vec<Role>,
    /// The tokens that link each policy or role, by the ID of a policy or role. Tokens come before those, so
    /// it has every ID that one links.
    holders: HashMap<Vec<u8>, Excerpt<TokenRow>>,
    most_holders: usize,
}

impl TokenRow {
    pub(super) fn of(token: &TokenView<'_>) -> Self {
        Self {
            accessor: sound_name(token.accessor).into(),
            description: sound_name(token.description).into(),
            owner: login_pod(token).map(|pod| Owner::Pod(pod).label()),
        }
    }
}

impl Grants {
    pub fn of(token: &TokenView<'_>) -> Self {
        let template = |(template, name)| TemplateRow {
            template: sound_name(template).into(),
            name: sound_name(name).into(),
            allows: policy_rules::grants_of_template(template),
        };
        Self {
            templates: templated_policies(token).map(template).collect(),
            policies: token.policies.ids().map(|id| sound_name(id).into()).collect(),
            identities: identities(token)
                .map(|(kind, scope, name)| (kind, ServiceMention::new(scope, name)))
                .collect(),
        }
    }

    /// A role has its policies and identities under the same names as a token.
    fn of_role(body: &[u8]) -> Self {
        TokenView::of_body(body).map(|role| Self::of(&role)).unwrap_or_default()
    }
}

fn masked(entry: &Entry<'_>) -> Json {
    decoded(AnyProduct::Consul, entry.record, Secrets::Masked)
}

impl Analysis for Directory {
    fn parts(&self) -> Parts {
        Parts {
            footprint: true,
            catalog: CatalogDetail::Checks,
            sessions: true,
            locks: true,
            ..Parts::default()
        }
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        let entry = seen.entry;
        match (entry.row, entry.record_type()) {
            (Row::Token(token), _) => self.add_token(token),
            (Row::ConfigEntry(config), _) => {
                let fields = &masked(entry)["Entry"];
                self.naming_fields.extend(naming_fields(config.kind, fields, config.scope));
                if config.kind == b"service-intentions" {
                    self.intentions.extend(Intention::of_entry(fields, config.scope));
                }
                if config.kind == b"service-defaults" && fields["Destination"].is_object() {
                    self.destinations.push(ServiceMention::new(config.scope, config.name));
                }
            }
            (_, RecordType::VIRTUAL_IP) => self.add_virtual_ips(entry),
            (_, RecordType::INTENTION) => self.intentions.push(Intention::of_record(&masked(entry))),
            (_, RecordType::QUERY) => self.add_query(entry),
            (_, RecordType::POLICY) => self.add_policy(entry, seen.load),
            (_, RecordType::ROLE) => self.add_role(entry),
            _ => {}
        }
    }
}

impl Directory {
    /// The directory lists up to `most_holders` of each policy's tokens, and counts the others.
    pub fn new(most_holders: usize) -> Self {
        Self { most_holders, ..Self::default() }
    }

    fn add_token(&mut self, token: &TokenView<'_>) {
        for id in token.policies.ids().chain(token.roles.ids()) {
            self.holders.entry(id.into()).or_default().add(self.most_holders, || TokenRow::of(token));
        }
    }

    fn add_virtual_ips(&mut self, entry: &Entry<'_>) {
        let Ok(row) = entry.record.deserialize::<VirtualIp<'_>>() else { return };
        let ((scope, name), given) = (row.owner(), address_at(offset_of(row.ip.0)).to_string());
        let mut addresses = vec![Text(given.into())];
        addresses.extend(row.manual_ips.iter().map(|ip| Text::from(sound_name(ip.0))));
        if name != b"*" {
            self.virtual_ips.push((ServiceMention::new(scope, name), addresses));
        }
    }

    fn add_query(&mut self, entry: &Entry<'_>) {
        let fields = masked(entry);
        self.queries.push(Query {
            name: text_of(&fields["Name"]),
            service: ServiceMention::read(&fields["Service"], "Service", Identity::of(entry).scope),
            session: text_of(&fields["Session"]),
        });
    }

    fn add_policy(&mut self, entry: &Entry<'_>, load: &Load) {
        let fields = masked(entry);
        let source = text_of(&fields["Rules"]);
        self.policies.push(Policy {
            ordinal: entry.record.ordinal(),
            id: text_of(&fields["ID"]),
            own: ServiceMention::new(Identity::of(entry).scope, &text_of(&fields["Name"]).0),
            description: text_of(&fields["Description"]),
            datacenters: items_of(&fields["Datacenters"]).iter().map(text_of).collect(),
            rules: policy_rules::rules(&source.0),
            source,
            load: *load,
        });
    }

    fn add_role(&mut self, entry: &Entry<'_>) {
        let fields = masked(entry);
        self.roles.push(Role {
            id: text_of(&fields["ID"]),
            name: Identity::of(entry).scope.label(&text_of(&fields["Name"]).0),
            grants: Grants::of_role(entry.record.body()),
        });
    }

    /// The tokens that link a policy or a role.
    pub(super) fn holders_of(&self, id: &Text) -> Excerpt<TokenRow> {
        self.holders.get(&id.0).cloned().unwrap_or_default()
    }

    /// Each service that a config entry, an intention or a query names outright.
    pub(super) fn named_services(&self) -> impl Iterator<Item = &ServiceMention> {
        let in_entries = self.naming_fields.iter().flat_map(|field| &field.services);
        let in_intentions =
            self.intentions.iter().flat_map(|intention| [&intention.source, &intention.destination]);
        // A template's service is worked out from the name that is looked up.
        let in_queries =
            self.queries.iter().map(|query| &query.service).filter(|service| !service.name.0.contains(&b'$'));
        in_entries.chain(in_intentions).chain(in_queries).filter(|service| !service.is_wildcard())
    }
}
