//! Throwaway servers where the system allows no network namespace, as in many containers.

use std::{
    io::{Read, Write},
    net::TcpStream,
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, Ran,
    consul::{self, wait_for},
    finish, programs,
    state::{State, encode},
};

/// Runs snaptool where it can make no network namespace. The limit holds only inside a user namespace of
/// the test's own.
fn confined(desk: &Desk, line: &str) -> Ran {
    let can_limit =
        Command::new("unshare").args(["-Urn", "true"]).output().is_ok_and(|ran| ran.status.success());
    if !can_limit {
        return desk.run(line);
    }
    let plain = desk.line(line);
    let mut command = Command::new("unshare");
    command.args(["-Ur", "sh", "-c", r#"echo 0 >/proc/sys/user/max_net_namespaces && exec "$@""#, "sh"]);
    command.arg(plain.get_program()).args(plain.get_args()).current_dir(desk.path(""));
    finish(command.stdout(Stdio::piped()).stderr(Stdio::piped()), None)
}

/// Puts `spy` on the desk: the program, but it copies a server's folder to `home` before it starts.
fn put_spy(desk: &Desk, program: &Path) {
    let (home, program) = (desk.path("home"), program.display());
    let script =
        format!("#!/bin/sh\n[ $1 = agent ] && cp -r . '{}'\nexec '{program}' \"$@\"\n", home.display());
    desk.put("spy", script);
    std::fs::set_permissions(desk.path("spy"), PermissionsExt::from_mode(0o755)).unwrap();
}

/// The throwaway server once more, from the copy of its folder, for as long as the test holds it.
struct Again(Child);

impl Again {
    fn start(desk: &Desk, program: &Path, flag: &str, config: &Json) -> Self {
        desk.put("home/config.json", config.to_string());
        let mut command = Command::new(program);
        command.args(["agent", flag, "config.json"]).current_dir(desk.path("home"));
        Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Again {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The start of what a port answers to one request. It is empty if the server hangs up.
fn ask(port: &Json, request: &[u8]) -> Option<String> {
    let mut stream = TcpStream::connect(format!("127.0.0.1:{port}")).ok()?;
    stream.write_all(request).ok()?;
    let mut answer = vec![0; 1 << 16];
    let length = stream.read(&mut answer).unwrap_or(0);
    Some(String::from_utf8_lossy(&answer[..length]).into_owned())
}

/// A stale read as an agent sends it, after the byte that picks the protocol.
fn rpc(protocol: u8, method: &str, arguments: Json) -> Vec<u8> {
    let mut request = vec![protocol];
    encode(&json!({"ServiceMethod": method, "Seq": 1}), &mut request);
    encode(&arguments, &mut request);
    request
}

fn secret_state() -> Desk {
    let desk = Desk::new();
    desk.put("a", State::new().add(2, json!({"Key": "password", "Value": "hunter2"})).archive());
    desk
}

#[test]
#[ignore = "slow, so left to CI"]
fn consul_answers_no_other_client() {
    let Some(program) = consul::binary() else { return };
    let desk = secret_state();
    put_spy(&desk, &program);
    let report = confined(&desk, "bench restore a --consul ./spy --format json").exits(0).json();
    assert_eq!(report["isolation"], "loopback");

    let mut config: Json = serde_json::from_slice(&desk.get("home/config.json")).unwrap();
    let read = rpc(0, "KVS.Get", json!({"Datacenter": "dc1", "Key": "password", "AllowStale": true}));
    let answer = |config: &Json| {
        let _ = std::fs::remove_file(desk.path("home/http.sock"));
        let _server = Again::start(&desk, &program, "-config-file", config);
        wait_for("the state to load", || desk.path("home/http.sock").exists());
        ask(&config["ports"]["server"], &read).unwrap()
    };
    assert_eq!(answer(&config), "");
    config["verify_incoming_rpc"] = false.into();
    assert!(answer(&config).contains("KVS.Get"));
}

#[test]
fn nomad_answers_no_other_client() {
    let Some(program) = programs::program("nomad", "1.11.3") else { return };
    let desk = Desk::new();
    put_spy(&desk, &program);
    confined(&desk, "bench restore @nomad/nomad-1.11.3.snap --nomad ./spy").exits(0);

    let mut config: Json = serde_json::from_slice(&desk.get("home/config.json")).unwrap();
    config["data_dir"] = json!(desk.path("home/data"));
    let read = rpc(1, "Job.List", json!({"Region": "global", "Namespace": "*", "AllowStale": true}));
    let answers = |config: &Json| {
        let _server = Again::start(&desk, &program, "-config", config);
        let ports = &config["ports"];
        let over_http = || ask(&ports["http"], b"GET /v1/status/leader?stale HTTP/1.0\r\n\r\n");
        wait_for("the state to load", || over_http().is_some());
        [over_http().unwrap().contains("200 OK"), ask(&ports["rpc"], &read).unwrap().contains("JobSummary")]
    };
    assert_eq!(answers(&config), [false; 2]);
    config.as_object_mut().unwrap().remove("tls");
    assert_eq!(answers(&config), [true; 2]);
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_server_leads_there_only_if_a_flag_accepts_it() {
    let Some(program) = consul::binary() else { return };
    let desk = secret_state();
    for job in ["bench restore a --mode put", "verify a", "convert a -o out"] {
        let refused = confined(&desk, &format!("{job} --consul '{}'", program.display())).exits(2);
        assert_eq!(desk.files(), ["a"]);
        confined(&desk, &refused.says("no network namespace").offered()).exits(0);
    }
}
