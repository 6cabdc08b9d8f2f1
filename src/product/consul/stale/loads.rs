//! What each instance weighs. Only a report of what its removal frees needs that.

use crate::{
    base::name_table::{Column, Id},
    memory::{feature::Feature, load::Load},
    product::consul::state::{Analysis, CatalogDetail, Parts, Seen, State, catalog::Instance},
};

/// The load of one instance with its checks, in a sixth of the room.
#[derive(Clone, Copy, Default)]
struct InstanceLoad {
    bytes: u32,
    amounts: [u32; InstanceLoad::FEATURES.len()],
}

impl InstanceLoad {
    const FEATURES: [Feature; 10] = [
        Feature::Services,
        Feature::ServiceKeyBytes,
        Feature::Sidecars,
        Feature::Upstreams,
        Feature::ServiceMaps,
        Feature::Checks,
        Feature::CheckKeyBytes,
        Feature::CatalogBytes,
        Feature::ServiceMeta,
        Feature::Tags,
    ];

    fn add(&mut self, load: &Load) {
        self.bytes = self.bytes.saturating_add(load.bytes as u32);
        for (own, feature) in self.amounts.iter_mut().zip(Self::FEATURES) {
            *own = own.saturating_add(load[feature] as u32);
        }
    }

    fn expand(&self) -> Load {
        let mut load = Load::sized(0, self.bytes.into());
        for (feature, amount) in Self::FEATURES.into_iter().zip(self.amounts) {
            load[feature] = amount.into();
        }
        load
    }
}

#[derive(Default)]
pub(crate) struct InstanceLoads(Column<Instance, InstanceLoad>);

impl InstanceLoads {
    /// An instance's load, with its checks.
    pub(super) fn of(&self, id: Id<Instance>) -> Load {
        self.0.get(id).map_or(Load::NONE, InstanceLoad::expand)
    }
}

impl Analysis for InstanceLoads {
    fn parts(&self) -> Parts {
        Parts { footprint: true, catalog: CatalogDetail::Checks, ..Parts::default() }
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        if let Some(member) = seen.member
            && let (_, Some(instance)) = state.catalog.place_of(member)
        {
            self.0.reach(instance).add(seen.load);
        }
    }
}
