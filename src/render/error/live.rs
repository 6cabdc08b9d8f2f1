//! The words for hints about inventories and running clusters.

use crate::hint::LiveHint;

pub(super) fn describe(hint: &LiveHint) -> String {
    let words = match hint {
        LiveHint::AllowOtherCluster => {
            "Nothing was changed. Check CONSUL_HTTP_ADDR, or plan from a new snapshot. If this cluster was \
             restored from the plan's snapshot, add --allow-other-cluster."
        }
    };
    words.into()
}
