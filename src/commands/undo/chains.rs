//! Whether config entries fit each other. A server checks that at each write, and never in a restore.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use crate::{
    base::error::Result,
    product::consul::{api_body, entry::Entry, identity::Identity},
};

/// The protocols on which routes, splits and the permissions of intentions work.
const HTTP_LIKE: [&str; 3] = ["http", "http2", "grpc"];

/// An entry's or a service's place, in lower case. The default partition and namespace are empty.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct ServiceName {
    partition: String,
    namespace: String,
    name: String,
}

#[derive(Clone)]
pub(super) struct ChainEntry {
    kind: String,
    name: ServiceName,
    body: Json,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Misfit {
    NeedsHttp(ServiceName),
    OtherProtocol { from: ServiceName, to: ServiceName },
    NoSuchSubset { service: ServiceName, subset: String },
    Circle(ServiceName),
    RoutesExternalService(ServiceName),
}

/// The entries of one state, by kind and name.
#[derive(Clone, Default)]
pub(super) struct Chains(BTreeMap<(String, ServiceName), Json>);

fn text<'j>(body: &'j Json, field: &str) -> &'j str {
    body[field].as_str().unwrap_or_default()
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

impl ChainEntry {
    pub fn read(entry: &Entry<'_>) -> Result<Self> {
        let (body, scope) = (api_body::body(entry)?, Identity::of(entry).scope);
        let lower = |bytes: &[u8]| String::from_utf8_lossy(bytes).to_lowercase();
        let name = text(&body, "Name").to_lowercase();
        let name = ServiceName { partition: lower(scope.partition), namespace: lower(scope.namespace), name };
        Ok(Self { kind: text(&body, "Kind").into(), name, body })
    }
}

impl ServiceName {
    /// The service that a rule of this entry names in `field`. `None` if it is another cluster's.
    fn target(&self, rule: &Json, field: &str) -> Option<Self> {
        let part = |field: &str, own: &String| match text(rule, field).to_lowercase() {
            named if named.is_empty() => own.clone(),
            named if named == "default" && field != "Service" && field != "Name" => String::new(),
            named => named,
        };
        let target = Self {
            partition: part("Partition", &self.partition),
            namespace: part("Namespace", &self.namespace),
            name: part(field, &self.name),
        };
        (text(rule, "Peer").is_empty() && target.name != "*").then_some(target)
    }
}

/// The parts of an entry that send traffic to a service.
fn rules<'j>(kind: &str, body: &'j Json) -> Vec<&'j Json> {
    let mut rules = Vec::new();
    match kind {
        "service-router" => rules.extend(items(&body["Routes"]).map(|route| &route["Destination"])),
        "service-splitter" => rules.extend(items(&body["Splits"])),
        "service-resolver" => {
            rules.push(&body["Redirect"]);
            for failover in body["Failover"].as_object().into_iter().flat_map(|by_subset| by_subset.values())
            {
                rules.push(failover);
                rules.extend(items(&failover["Targets"]));
            }
        }
        _ => {}
    }
    rules
}

impl Chains {
    pub fn put(&mut self, entry: ChainEntry) {
        self.0.insert((entry.kind, entry.name), entry.body);
    }

    /// Null if there is none.
    fn get(&self, kind: &str, name: &ServiceName) -> &Json {
        self.0.get(&(kind.into(), name.clone())).unwrap_or(&Json::Null)
    }

    fn protocol(&self, service: &ServiceName) -> String {
        let global = ServiceName {
            partition: service.partition.clone(),
            namespace: String::new(),
            name: "global".into(),
        };
        let own = text(self.get("service-defaults", service), "Protocol");
        let of_all = text(&self.get("proxy-defaults", &global)["Config"], "protocol");
        [own, of_all].into_iter().find(|protocol| !protocol.is_empty()).unwrap_or("tcp").to_lowercase()
    }

    /// Whether the entries of one kind lead from the service back to itself.
    fn is_in_circle(&self, kind: &str, service: &ServiceName) -> bool {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![service.clone()]);
        while let Some(from) = pending.pop() {
            let body = self.get(kind, &from);
            let onward = if kind == "service-resolver" { vec![&body["Redirect"]] } else { rules(kind, body) };
            // A split to a subset goes to the resolver, and through no further splitter.
            let goes_on = |rule: &&Json| kind == "service-resolver" || text(rule, "ServiceSubset").is_empty();
            for to in onward.into_iter().filter(goes_on).filter_map(|rule| from.target(rule, "Service")) {
                if to != from && seen.insert(to.clone()) {
                    pending.push(to);
                }
            }
        }
        seen.contains(service)
    }

    fn check_rules(&self, kind: &str, service: &ServiceName, body: &Json, misfits: &mut BTreeSet<Misfit>) {
        for rule in rules(kind, body) {
            let Some(to) = service.target(rule, "Service") else { continue };
            if self.protocol(&to) != self.protocol(service) {
                misfits.insert(Misfit::OtherProtocol { from: service.clone(), to: to.clone() });
            }
            let (subset, resolver) = (text(rule, "ServiceSubset"), self.get("service-resolver", &to));
            if !subset.is_empty()
                && resolver["Redirect"].is_null()
                && resolver["Subsets"].get(subset).is_none()
            {
                misfits.insert(Misfit::NoSuchSubset { service: to, subset: subset.into() });
            }
        }
    }

    fn check_listeners(&self, gateway: &ServiceName, body: &Json, misfits: &mut BTreeSet<Misfit>) {
        for listener in items(&body["Listeners"]) {
            let protocol = listener["Protocol"].as_str().unwrap_or("tcp").to_lowercase();
            for to in items(&listener["Services"]).filter_map(|service| gateway.target(service, "Name")) {
                if self.protocol(&to) != protocol {
                    misfits.insert(Misfit::OtherProtocol { from: gateway.clone(), to });
                }
            }
        }
    }

    fn misfits(&self) -> BTreeSet<Misfit> {
        let mut misfits = BTreeSet::new();
        for ((kind, name), body) in &self.0 {
            let is_routing = matches!(kind.as_str(), "service-router" | "service-splitter");
            let has_permissions =
                items(&body["Sources"]).any(|source| items(&source["Permissions"]).next().is_some());
            if (is_routing || has_permissions) && !HTTP_LIKE.contains(&self.protocol(name).as_str()) {
                misfits.insert(Misfit::NeedsHttp(name.clone()));
            }
            if is_routing && !text(self.get("service-defaults", name), "ExternalSNI").is_empty() {
                misfits.insert(Misfit::RoutesExternalService(name.clone()));
            }
            if matches!(kind.as_str(), "service-resolver" | "service-splitter")
                && self.is_in_circle(kind, name)
            {
                misfits.insert(Misfit::Circle(name.clone()));
            }
            if kind == "ingress-gateway" {
                self.check_listeners(name, body, &mut misfits);
            }
            self.check_rules(kind, name, body, &mut misfits);
        }
        misfits
    }

    /// Puts the entries in if that brings no misfit beyond the `known` ones.
    fn admit(&mut self, entries: &[ChainEntry], known: &BTreeSet<Misfit>) -> bool {
        let mut with_them = self.clone();
        for entry in entries {
            with_them.put(entry.clone());
        }
        let fits = with_them.misfits().is_subset(known);
        if fits {
            *self = with_them;
        }
        fits
    }

    /// The places of the `returning` entries that fit in no order, as a running server would find.
    pub fn unfit(mut self, returning: &[ChainEntry]) -> BTreeSet<usize> {
        let known = self.misfits();
        if self.admit(returning, &known) {
            return BTreeSet::new();
        }
        let mut waiting: BTreeSet<usize> = (0..returning.len()).collect();
        loop {
            let before = waiting.len();
            waiting.retain(|&place| !self.admit(&returning[place..=place], &known));
            if waiting.len() == before {
                return waiting;
            }
        }
    }
}
