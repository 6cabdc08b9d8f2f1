//! Findings about releases that save or load wrongly, the CA and virtual IPs.

use bstr::ByteSlice;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value as Json, json};

use super::{LATEST, consul_is_from, found};
use crate::{
    support::{
        Desk, column,
        consul::{Consul, is_1_7, minor_version, wait_for},
        sample,
        state::{State, uuid, with},
    },
    undo::cluster,
};

fn messages(state: &State, code: &str) -> Vec<String> {
    let group = found(Desk::new().put("a", state.archive()), "a", code);
    if group.is_null() { Vec::new() } else { column(&group["examples"], "message") }
}

#[test]
fn an_auth_method_that_the_writer_never_saved_is_not_blamed_on_a_deletion() {
    let desk = Desk::new();
    let report = desk.json("doctor @cases/one-auth-method.snap");
    assert_eq!(column(&report["findings"], "code"), ["auth-method-not-saved"]);
    assert_eq!(report["findings"][0]["examples"][0]["advice"], Json::Null);
    desk.run("repair @cases/one-auth-method.snap --fix auth-method-missing --allow-loss -o out");
    assert!(!desk.path("out").exists() || State::read(desk.path("out")).of_type(25).len() == 2);

    let Some(server) = cluster::start() else { return };
    cluster::fill_acls(&server);
    let second = with(server.get("acl/auth-method/k8s"), json!({"Name": "west"}));
    server.put("acl/auth-method", second.clone());
    server.put("acl/binding-rule", json!({"AuthMethod": "west", "BindType": "service", "BindName": "web"}));
    let saved = server.save();
    assert_eq!(messages(&saved, "auth-method-not-saved").len(), usize::from(is_1_7()));
    if is_1_7() {
        server.restore(&saved.archive());
        assert!(server.call("GET", "acl/auth-method/west", &[]).is_err());
        server.put("acl/auth-method", second);
        assert_eq!(column(&server.get("acl/binding-rules?authmethod=west"), "BindName"), ["web"]);
    }
}

#[test]
fn the_tokens_of_consul_k8s_s_own_pods_are_not_orphaned() {
    Desk::new()
        .run("doctor @cases/component-tokens.snap --fail-on warning")
        .exits(0)
        .says("no errors and no warnings");
    let login = |extra: Json| {
        let description = format!("token created via login: {}", json!({"pod": "jobs/backup-1"}));
        State::new().node("a").token(
            5,
            9,
            with(json!({"AuthMethod": "k8s", "Description": description}), extra),
        )
    };
    assert_eq!(
        messages(&login(json!({"ServiceIdentities": [{"ServiceName": "web"}]})), "login-token-orphaned")
            .len(),
        1
    );
    assert_eq!(messages(&login(json!({"Roles": [{"ID": uuid(1)}]})), "login-token-orphaned").len(), 0);
}

#[test]
fn a_word_that_the_target_does_not_know_is_a_finding() {
    let rule = |kind: &str| State::new().add(25, json!({"ID": uuid(1), "AuthMethod": "m", "BindType": kind}));
    let method = |kind: &str| State::new().add(27, json!({"Name": "m", "Type": kind}));
    let extension = json!({"Name": "web", "EnvoyExtensions": [{"Name": "builtin/ext-authz"}]});
    for (state, lacking, knowing, says) in [
        (rule("policy"), "1.17.3", "1.18.0", "every login"),
        (rule("templated-policy"), "1.16.6", "1.17.0", "every login"),
        (rule("node"), "1.8.0", "1.8.1", "every login"),
        (method("jwt"), "1.7.3", "1.8.0", "nobody could log in"),
        (method("aws-iam"), "1.11.11", "1.12.0", "nobody could log in"),
        (State::new().config_entry("service-defaults", extension), "1.15.10", "1.16.0", "ext-authz"),
        (
            State::new().service("a", "edge-1", json!({"Kind": "api-gateway"})),
            "1.14.11",
            "1.15.0",
            "api-gateway",
        ),
    ] {
        let desk = Desk::new();
        let findings =
            |target: &str| desk.json(&format!("verify a --target {target}"))["results"][0]["findings"].take();
        desk.put("a", state.archive());
        assert!(findings(lacking).to_string().contains(says), "{says}: {}", findings(lacking));
        assert_eq!(findings(knowing), json!([]));
        desk.run(&format!("repair a --target {lacking} -o b")).exits(1).says("--allow-loss");
    }
}

#[test]
fn a_repair_leaves_the_real_server_no_binding_rule_that_it_refuses() {
    let Some(server) = cluster::start() else { return };
    cluster::fill_acls(&server);
    let mut state = server.save();
    let rule = json!({"ID": uuid(7), "AuthMethod": "k8s", "BindType": "policy", "BindName": "app"});
    let place = state.records.iter().position(|record| record[0] == 25).unwrap();
    state.records.splice(place..place, State::new().written_by("1.18.0").add(25, rule).records);
    server
        .desk
        .put("a", state.archive())
        .run(&format!("repair a --target {} --allow-loss -o b", server.version()))
        .exits(0);
    server.restore(&server.desk.get("b"));
    let rules = server.get("acl/binding-rules");
    assert_eq!(column(&rules, "BindType").contains(&"policy".into()), consul_is_from(18));
    // The server checks a rule that is written again as it checks one in a login.
    for rule in rules.as_array().unwrap() {
        server.put(&format!("acl/binding-rule/{}", rule["ID"].as_str().unwrap()), rule.clone());
    }
}

/// A certificate that lasts from so many days ago until so many days from now.
fn certificate(key: &rcgen::KeyPair, days_ago: i64, days_left: i64) -> String {
    let date = |days: i64| {
        let day =
            jiff::tz::TimeZone::UTC.to_datetime(Timestamp::now() + SignedDuration::from_hours(24 * days));
        rcgen::date_time_ymd(day.year().into(), day.month() as u8, day.day() as u8)
    };
    let mut params = rcgen::CertificateParams::default();
    (params.not_before, params.not_after) = (date(-days_ago), date(days_left));
    params.self_signed(key).unwrap().pem()
}

#[test]
fn a_root_or_a_signing_intermediate_that_ends_is_a_warning() {
    let [own, other] = [(); 2].map(|()| rcgen::KeyPair::generate().unwrap());
    let sound = certificate(&own, 100, 3000);
    for (is_active, root, intermediates, expected) in [
        (true, &sound, vec![], ""),
        (true, &certificate(&own, 3650, -2), vec![], "root certificate expired"),
        (true, &certificate(&own, 3600, 50), vec![], "root certificate expires"),
        (true, &certificate(&own, 5, 25), vec![], ""),
        (false, &certificate(&own, 3650, -2), vec![], ""),
        (true, &sound, vec![certificate(&other, 370, -5)], "intermediate certificate expired"),
        (true, &sound, vec![certificate(&other, 370, -5), certificate(&other, 100, 265)], ""),
        // An earlier root has signed this one, for the week after a rotation.
        (true, &sound, vec![certificate(&own, 100, -93)], ""),
    ] {
        let record =
            json!({"ID": "r", "Active": is_active, "RootCert": root, "IntermediateCerts": intermediates});
        let found = messages(&State::new().add(13, record), "ca-expiring").concat();
        assert!(found.contains(expected) && found.is_empty() == expected.is_empty(), "{expected}: {found}");
    }
}

#[test]
fn the_advice_for_a_root_that_ends_gives_a_real_server_a_new_one() {
    let Some(server) = Consul::start_with(Desk::new(), json!({"connect": {"enabled": true}})) else { return };
    wait_for("the CA", || server.call("GET", "connect/ca/configuration", &[]).is_ok());
    let mut state = server.save();
    assert_eq!(messages(&state, "ca-expiring"), [""; 0]);
    let root = state.records.iter_mut().find(|record| record[0] == 13).unwrap();
    let ending = json!(certificate(&rcgen::KeyPair::generate().unwrap(), 3600, 50));
    crate::verify::change::change_record(root, &[json!("RootCert")], Some(&ending));
    assert_eq!(messages(&state, "ca-expiring").len(), 1);

    let active_root = || server.get("connect/ca/roots")["ActiveRootID"].take();
    let (before, key) = (active_root(), rcgen::KeyPair::generate().unwrap().serialize_pem());
    server.desk.put("ca.json", json!({"Provider": "consul", "Config": {"PrivateKey": key}}).to_string());
    server.shell("consul connect ca set-config -config-file ca.json").exits(0);
    wait_for("the new root", || active_root() != before);
    assert_eq!(messages(&server.save(), "ca-expiring"), [""; 0]);
}

/// Each local service's virtual IP, by its record and by the tags of its instances.
fn addresses(state: &State, service: &str) -> Vec<String> {
    let owner = |row: &Json| {
        row["Service"]["ServiceName"]["Name"] == service && row["Service"]["Peer"] == ""
            || row["Service"]["Name"] == service
    };
    let row = state.of_type(32).into_iter().find(owner).unwrap();
    let ip = row["IP"].as_str().unwrap();
    let last = ip
        .strip_prefix("hex:")
        .map_or_else(|| ip.bytes().last().unwrap(), |digits| hex::decode(digits).unwrap().pop().unwrap());
    let mut addresses = vec![format!("240.0.0.{last}")];
    for record in
        state.of_type(0).iter().filter(|record| record["PeerName"].as_str().is_none_or(str::is_empty))
    {
        let tags = &record["Service"]["TaggedAddresses"];
        let own = (record["Service"]["Proxy"]["DestinationServiceName"] == service)
            .then_some(&tags["consul-virtual"]);
        let of_gateway = tags.get(format!("consul-virtual:{service}"));
        addresses.extend(own.or(of_gateway).and_then(|tag| tag["Address"].as_str()).map(String::from));
    }
    addresses.dedup();
    addresses
}

#[test]
fn of_two_services_with_one_virtual_ip_the_later_gets_a_new_one_everywhere() {
    let file = if consul_is_from(14) { crate::support::consul::own_sample() } else { LATEST.into() };
    let sound = State::read(sample(&file));
    assert_eq!(messages(&sound, "virtual-ip-shared"), [""; 0]);
    let (first, later) = (addresses(&sound, "web").remove(0), addresses(&sound, "api").remove(0));
    let last_byte = |address: &str| address.rsplit('.').next().unwrap().parse::<u8>().unwrap();
    let stored = |address: &str| [b"\xff\xff\0\0\0", &[last_byte(address)][..]].concat();
    let mut shared = sound.clone();
    for record in &mut shared.records {
        let text = |address: &str| [&[0xa9], address.as_bytes()].concat();
        *record = record.replace(stored(&later), stored(&first)).replace(text(&later), text(&first));
    }
    assert_eq!(addresses(&shared, "api"), std::slice::from_ref(&first));

    let desk = Desk::new();
    let advice =
        found(desk.put("a", shared.archive()), "a", "virtual-ip-shared")["examples"][0]["advice"].take();
    desk.run(&format!("{} -o b", advice["command"].as_str().unwrap().strip_prefix("snaptool ").unwrap()))
        .exits(0);
    let repaired = State::read(desk.path("b"));
    assert_eq!(messages(&repaired, "virtual-ip-shared"), [""; 0]);
    let (of_web, of_api) = (addresses(&repaired, "web"), addresses(&repaired, "api"));
    assert!(of_web.len() == 1 && of_api.len() == 1 && of_web != of_api, "{of_web:?} {of_api:?}");

    if consul_is_from(14) {
        let server = Consul::start_with(Desk::new(), json!({"connect": {"enabled": true}})).unwrap();
        server.restore(&desk.get("b"));
        let service = json!({"Service": "new", "Port": 80, "Connect": {"Native": true}});
        server.put("catalog/register", json!({"Node": "n", "Address": "127.0.0.9", "Service": service}));
        let saved = server.save();
        assert_eq!((addresses(&saved, "api"), messages(&saved, "virtual-ip-shared").len()), (of_api, 0));
    }
}

#[test]
fn consul_1_12_loads_later_virtual_ips_as_one_nameless_row() {
    let assignment = |name: &str, n: u8| {
        let address = format!("hex:000000{n:02x}");
        json!({"IP": address, "Service": {"ServiceName": {"Name": name}}})
    };
    let state = State::new().add(32, assignment("api", 1)).add(32, assignment("web", 2));
    let desk = Desk::new();
    desk.put("a", state.archive())
        .run("verify a --target 1.12.0")
        .exits(1)
        .says("not restore intact")
        .says("virtual-ips-merged");
    if minor_version() == Some(12) {
        let server = Consul::start().unwrap();
        let names = |file: &str| {
            server.restore(&desk.get(file));
            server.save().of_type(32).iter().map(|row| row["Service"]["Name"].clone()).collect::<Vec<_>>()
        };
        desk.run("repair a --target 1.12.0 -o b").exits(0);
        assert_eq!((names("a"), names("b")), (vec![json!("")], vec![json!("api"), json!("web")]));
    }
}

/// Real servers of 1.15.10 and 1.17.3 loaded such a gateway, and refused to have it written.
#[test]
fn a_gateway_s_certificate_on_disk_is_a_loss_before_1_19() {
    let tls = json!({"Certificates": [{"Kind": "file-system-certificate", "Name": "disk"}]});
    let gateway = json!({"Name": "edge", "Listeners": [{"Name": "https", "Port": 443, "TLS": tls}]});
    let desk = Desk::new();
    desk.put("a", State::new().written_by("1.22.0").config_entry("api-gateway", gateway).archive());
    desk.run("repair a --target 1.17.3 --dry-run").exits(1).says("file-system-certificate");
    desk.run("repair a --target 1.19.2 --dry-run").exits(0);
}
