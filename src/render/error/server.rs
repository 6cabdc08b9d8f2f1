//! The words for hints about servers.

use crate::{
    base::hint::ServerHint,
    render::{invocation::Invocation, log::recover_command},
};

pub(super) fn describe(hint: &ServerHint) -> String {
    let words = match hint {
        ServerHint::RecoverInstead(data_dir) => {
            let recover = recover_command(data_dir);
            return format!("Recover its state instead, and restore that on fresh servers:\n  {recover}");
        }
        ServerHint::NameTheDead => "Name each server that is gone with --without instead.",
        ServerHint::BringLiveEvidence => {
            "Pipe `consul members` to --live -, name each server that is gone with --without, or keep only \
             the directory's own with --only-this-server."
        }
        ServerHint::NameNomad => {
            "Name one with --nomad PATH, or put `nomad` on PATH. Use the version that your servers run: \
             releases.hashicorp.com/nomad has them all."
        }
        ServerHint::AllowNetwork => {
            return Invocation::current().with("--allow-network").offered("To accept that");
        }
        ServerHint::NameConsul => {
            "Name one with --consul PATH, or put `consul` on PATH. Use the version that your servers run: \
             releases.hashicorp.com/consul has them all, and \
             `micromamba create -n consul -c conda-forge consul` installs 1.7.3."
        }
        #[cfg(not(target_os = "linux"))]
        ServerHint::PredictInstead => {
            "Run this in a Linux container. On any system, `snaptool inspect --max-rss` predicts a restore's \
             peak, and `snaptool convert` takes a data directory's newest snapshot."
        }
    };
    words.into()
}
