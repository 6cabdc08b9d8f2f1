//! The records of which a cluster has one.

use crate::{
    base::error::Location,
    product::consul::{
        entry::Entry,
        tables::RecordType,
        views::on_demand::{Autopilot, CaConfig},
    },
};

#[derive(Default)]
pub(crate) struct Settings {
    pub autopilot: Option<(Autopilot, Location)>,
    /// The CA's, which stays when every server is replaced. It is empty if there is no CA.
    pub cluster_id: Vec<u8>,
}

impl Settings {
    pub(super) fn visit(&mut self, entry: &Entry<'_>) {
        let record = entry.record;
        match entry.record_type() {
            RecordType::AUTOPILOT => {
                self.autopilot = record.deserialize().ok().map(|autopilot| (autopilot, record.location()));
            }
            RecordType::CA_CONFIG => {
                let config: CaConfig<'_> = record.deserialize().unwrap_or_default();
                self.cluster_id = config.cluster_id.0.into();
            }
            _ => {}
        }
    }
}
