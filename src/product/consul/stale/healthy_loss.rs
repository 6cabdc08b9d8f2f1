//! The instances that a prune takes although they pass their checks. A filtered list looks like that.

use super::Assessment;
use crate::{
    base::{name_table::Id, text::Text},
    evidence::inventory::Sighting,
    product::{
        consul::state::catalog::Instance,
        staleness::{HealthyLoss, HealthyShare},
    },
};

impl Assessment<'_> {
    /// The healthy instances that would be lost, or `None` if what goes leaves every service that had one a
    /// healthy instance, and most of all.
    pub fn healthy_loss(&self, goes: impl Fn(Id<Instance>) -> bool) -> Option<HealthyLoss> {
        let catalog = &self.state.catalog;
        let mut of_all = HealthyShare::default();
        let mut of_covered = HealthyShare::default();
        let mut of_services = catalog.services.column(HealthyShare::default());
        let mut by_inventory = false;
        for (id, instance, service) in catalog.present_instances() {
            let is_own_work =
                !instance.is_sidecar && !instance.is_server && !catalog.is_imported(catalog.node_of(id));
            if !is_own_work || catalog.health(id).is_critical() {
                continue;
            }
            let sighting = self.facts.standing(id).sighting;
            of_all.add(goes(id));
            of_services[service].add(goes(id));
            if sighting != Sighting::NotCovered {
                of_covered.add(goes(id));
            }
            by_inventory |= goes(id) && sighting.is_dead();
        }
        let emptied = of_services.iter().filter(|(_, share)| share.taken > 0 && share.taken == share.healthy);
        let mut last_of: Vec<Text> = emptied.map(|(id, _)| catalog.service_label(id)).collect();
        last_of.sort();
        let most = [of_covered, of_all].into_iter().find(|share| share.is_most());
        if most.is_none() && last_of.is_empty() {
            return None;
        }
        Some(HealthyLoss { most, by_inventory, last_of })
    }
}
