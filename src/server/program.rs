//! The program of a product, of which we start throwaway servers.
use std::{
    env, fmt, path,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use bstr::ByteSlice;

use super::{
    run::{Isolation, Limits, Mode},
    throwaway::{Home, Throwaway},
};
use crate::{
    base::{
        error::{Error, Result},
        hint::{Hint, Rerun, Setting},
        release::Release,
    },
    product::{
        any::{AnyProduct, Build},
        conventions::{ServerManual, ServerSetup},
    },
};

/// Variables that start so hand a server credentials. So do those that start with a product's name.
const WITHHELD: [&str; 2] = ["HCP_", "AWS_"];

#[derive(Clone)]
pub(crate) struct Program {
    pub product: AnyProduct,
    pub path: PathBuf,
    pub release: Release,
    pub manual: &'static ServerManual,
    /// The server may lead even where it can't be cut off from the network.
    pub allows_network: bool,
}

/// A command for the program, with no settings or credentials from our environment, except for a licence,
/// which Enterprise needs.
fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    let of_products = AnyProduct::ALL.map(|product| format!("{}_", product.name().to_uppercase()));
    for (name, value) in env::vars_os() {
        let text = name.to_string_lossy();
        match of_products.iter().find_map(|prefix| text.strip_prefix(prefix)) {
            Some("LICENSE") => {}
            // The server runs in another folder.
            Some("LICENSE_PATH") => _ = command.envs(path::absolute(value).map(|path| (&name, path))),
            None if !WITHHELD.iter().any(|prefix| text.starts_with(prefix)) => {}
            _ => _ = command.env_remove(&name),
        }
    }
    command.env("CHECKPOINT_DISABLE", "1").stdin(Stdio::null());
    command
}

pub(crate) fn name_program(product: AnyProduct) -> Hint {
    let program = product.name().to_lowercase();
    Hint::Worded(format!(
        "Name one with --{program} PATH, or put `{program}` on PATH. Use the version that your servers run: \
         releases.hashicorp.com/{program} has them all, and conda-forge has some."
    ))
}

impl Program {
    /// The product's program at `given` or else on PATH, with the version that it says it is.
    pub fn find(product: AnyProduct, given: Option<&Path>) -> Result<Self> {
        let Some(manual) = &product.conventions().server else {
            return Err(Error::unsupported(format!(
                "this is {product}'s, and snaptool starts no {product} server"
            ))
            .hint(format!(
                "{product} keeps its whole state in a database beside its log, which needs no replay."
            )));
        };
        let refuse = |message: String| Error::invalid(message).suggest(name_program(product));
        let usual_name = product.name().to_lowercase();
        let name = given.unwrap_or(Path::new(&usual_name));
        let Some(path) = which::which(name).ok().and_then(|path| path::absolute(path).ok()) else {
            return Err(refuse(format!("there is no {product} program at {}", name.display())));
        };
        let output = command(&path).arg("version").output().map_err(Error::on("run", &path))?;
        let version =
            output.stdout.lines().find_map(|line| line.strip_prefix(format!("{product} ").as_bytes()));
        match version.and_then(|version| Release::in_text(version.fields_with(|c| c == ' ').next()?)) {
            Some(release) => Ok(Self { product, path, release, manual, allows_network: false }),
            None => Err(refuse(format!("{} names no {product} version when it is asked", path.display()))),
        }
    }

    pub fn build(&self) -> Build {
        self.product.at(self.release)
    }

    pub fn raft_folder(&self, home: &Home) -> PathBuf {
        home.data_dir().join(self.manual.raft_folder)
    }

    /// Starts a server. In boot mode, the server loads what is in its raft folder, and does not lead.
    pub fn start(&self, home: Home, mode: Mode, limits: Limits) -> Result<Throwaway> {
        let agent = || {
            let mut command = command(&self.path);
            command.args(["agent", self.manual.config_flag]);
            command
        };
        let (leads, data_dir) = (mode == Mode::Put, &home.data_dir());
        let setup = ServerSetup {
            release: self.release,
            leads,
            data_dir,
            ports: home.ports,
            gossip_key: &home.gossip_key,
        };
        let config = (self.manual.config)(&setup);
        let server = home.start(agent, &config, limits)?;
        // A server that is to lead is still empty here.
        if leads && server.process.isolation() == Isolation::Loopback && !self.allows_network {
            let message = "this system allows no network namespace, and a Consul that leads may dial the \
                addresses in a snapshot";
            return Err(Error::invalid(message)
                .suggest(Hint::Rerun("To accept that", Rerun::With(Setting::AllowNetwork))));
        }
        Ok(server)
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.product, self.release)
    }
}
