//! Runs every command that `doctor`, `inspect`, `stale` and `report` suggest, for each combination of
//! criteria on a seeded snapshot of its own.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::{arguments, commands_on_page};
use crate::support::{
    Desk, column,
    state::{State, uuid},
};

/// Each kind of criterion, in all its forms. `{index}` and `{time}` are filled in for each snapshot.
const CRITERIA: [&[&str]; 5] = [
    &["", "--deregistered-before 30h", "--deregistered-before {time}", "--before-index {index}"],
    &["", "--live 'pods=live pods'"],
    &["", "--target 1.14.11"],
    &["", "--clock {index}={time} --estimate-age"],
    &["", "--history older --min-observations 2"],
];

fn combinations() -> Vec<String> {
    let mut all = vec![String::new()];
    for forms in CRITERIA {
        all = all.iter().flat_map(|start| forms.iter().map(move |form| format!("{start} {form}"))).collect();
    }
    all
}

/// A key that a missing session holds, a token that names a missing policy, and a check without its service.
fn with_some_faults(mut state: State, rng: &mut Rng) -> State {
    let with_fault = |state: State, fault: State| {
        let place = state.records.iter().rposition(|record| record[0] == fault.records[0][0]).unwrap();
        let mut records = state.records;
        records.insert(place + 1, fault.records[0].clone());
        State { records, ..state }
    };
    if rng.bool() {
        state = with_fault(state, State::new().add(2, json!({"Key": "held", "Session": uuid(77)})));
    }
    if rng.bool() {
        let token = json!({"AccessorID": uuid(78), "SecretID": uuid(79), "Policies": [{"ID": uuid(80)}]});
        state = with_fault(state, State::new().add(17, token));
    }
    if rng.u32(..5) == 0 {
        state = with_fault(state, State::new().check("stray", "stray", "missing-1", "passing", 1));
    }
    state
}

/// A generated snapshot under a name that needs quoting, with an inventory and an older snapshot.
struct Scene {
    desk: Desk,
    before: State,
    /// The snapshot and the criteria, as words of a command.
    words: String,
    /// What `stale` has called dead, as `node/id`, and how many tokens.
    dead: BTreeSet<String>,
    dead_tokens: u64,
    /// The commands that have been run.
    followed: BTreeSet<String>,
}

const FILE: &str = "'my backup.snap'";

impl Scene {
    fn new(criteria: &str, seed: u64) -> Self {
        let (desk, rng) = (Desk::new(), &mut Rng::with_seed(seed));
        let (pods, dead) = (rng.u32(8..20), rng.u32(30..90));
        let shape = format!("--pods {pods} --dead {dead}% --tokens 4 --kv 3 --vms 2 --nodes 2 --upstreams 0");
        desk.run(&format!("generate --seed {seed} {shape} -o made")).exits(0);
        let before = with_some_faults(State::read(desk.path("made")), rng);
        desk.put("my backup.snap", before.archive());
        let last = before.meta["Index"].as_u64().unwrap();
        desk.put("older", before.clone().taken(last - 1, 1).archive());

        let mut live = BTreeSet::new();
        for register in before.of_type(0) {
            let pod = register["Service"]["Meta"]["pod-name"].as_str();
            if let Some(pod) = pod.filter(|_| rng.u32(..3) == 0 || live.is_empty()) {
                live.insert(format!("argo/{pod}\n"));
            }
        }
        desk.put("live pods", live.into_iter().collect::<String>());

        let criteria = criteria
            .replace("{index}", &rng.u64(last / 2..last).to_string())
            .replace("{time}", "2026-12-23T12:00:00Z");
        let words = format!("{FILE} {criteria}");
        Self { desk, before, words, dead: BTreeSet::new(), dead_tokens: 0, followed: BTreeSet::new() }
    }

    fn report(&self, command: &str) -> Json {
        let ran = self.desk.run(&format!("{command} --format json"));
        assert!(ran.code < 2, "{command}: {}", ran.err);
        ran.json()
    }

    /// Takes what is dead from `stale`, and returns its advice.
    fn judge(&mut self, command: &str) -> Json {
        let mut stale = self.report(command);
        let instances = stale["instances"].as_array().unwrap().iter();
        let name = |row: &Json| format!("{}/{}", row["node"].as_str().unwrap(), row["id"].as_str().unwrap());
        self.dead = instances.filter(|row| row["verdict"] == "dead").map(name).collect();
        self.dead_tokens = stale["dead_tokens"].as_u64().unwrap();
        stale["advice"].take()
    }

    fn assert_prunes_the_dead(&self, command: &str) {
        self.desk.run(&format!("{command} -o out --force")).exits(0);
        let after = State::read(self.desk.path("out"));
        let instances = |state: &State| -> BTreeSet<String> {
            state.catalog().into_iter().filter(|name| name.contains('/') && !name.contains('#')).collect()
        };
        assert_eq!(&instances(&self.before) - &instances(&after), self.dead, "{command}");
        let removed = |type_byte: u8| self.before.of_type(type_byte).len() - after.of_type(type_byte).len();
        assert_eq!((removed(17) as u64, removed(2)), (self.dead_tokens, 0), "{command}");
    }

    fn assert_mends(&self, command: &str, codes: &Json) {
        let repaired = self.desk.json(&format!("{command} -o out --force"));
        let changed: BTreeSet<String> = column(&repaired["changes"], "code").into_iter().collect();
        assert_eq!(json!(changed), json!(serde_json::from_value::<BTreeSet<String>>(codes.clone()).unwrap()));
        let left = column(&self.report("doctor out")["findings"], "code");
        assert!(left.iter().all(|code| !changed.contains(code)), "{command} has left {left:?}");
    }

    fn follow(&mut self, advice: &Json) {
        let Some(command) = advice["command"].as_str() else { return };
        if !command.starts_with("snaptool ") || !self.followed.insert(command.into()) {
            return;
        }
        if let Some(dry_run) = advice["dry_run"].as_str() {
            let files = self.desk.files();
            self.desk.run(arguments(dry_run)).exits(0);
            assert_eq!(self.desk.files(), files, "{dry_run}");
            self.followed.insert(dry_run.into());
        }
        let command = arguments(command);
        match command.split(' ').next().unwrap() {
            "prune" => {
                assert!(advice["dry_run"].is_string(), "{advice}");
                let count = |thing: &str| advice["removes"][thing].as_u64().unwrap();
                assert_eq!(count("instances") + count("sidecars"), self.dead.len() as u64, "{command}");
                assert_eq!(count("tokens"), self.dead_tokens, "{command}");
                self.assert_prunes_the_dead(command);
            }
            "repair" => self.assert_mends(command, &advice["mends"]),
            "stale" => {
                let next = self.judge(command);
                self.follow(&next);
            }
            _ => _ = self.report(command),
        }
    }

    fn follow_doctor(&mut self) {
        let diagnosis = self.report(&format!("doctor {}", self.words));
        for finding in diagnosis["findings"].as_array().unwrap() {
            if finding["code"] == "stale-registrations" {
                let count = format!("{} registration", self.dead.len());
                assert!(
                    finding["examples"][0]["message"].as_str().unwrap().starts_with(&count),
                    "{}: {finding}",
                    self.words
                );
            }
            // This one asks for an inventory, which the operator has yet to make.
            if finding["code"] != "login-token-orphaned" || self.words.contains("--live") {
                self.follow(&finding["examples"][0]["advice"]);
            }
        }
    }

    /// A command that writes must be one that `stale` or `doctor` has suggested, and that has been run.
    fn follow_page(&self) {
        self.desk.run(&format!("report {} -o page", self.words)).exits(0);
        for command in commands_on_page(&self.desk.get("page")) {
            if command.starts_with("snaptool ") && !self.followed.contains(&command) {
                let name = arguments(&command).split(' ').next().unwrap();
                assert!(["inspect", "doctor", "stale"].contains(&name), "{}: {command}", self.words);
                self.report(arguments(&command));
            }
        }
    }
}

/// Returns how many suggested prunes and repairs were run.
fn follow_all_advice(criteria: &str, seed: u64) -> (usize, usize) {
    let mut scene = Scene::new(criteria, seed);
    // With nothing that can prove a death, `doctor` and `report` take a day for the cutoff.
    let proves_death =
        ["--deregistered", "--before", "--live", "--min"].iter().any(|flag| criteria.contains(flag));
    let cutoff = if proves_death { "" } else { "--deregistered-before 24h" };
    let advice = scene.judge(&format!("stale {} {cutoff}", scene.words));
    scene.follow(&advice);
    scene.follow_doctor();
    scene.follow_page();

    // `inspect` takes only the target, and its advice leads to a judgement of its own.
    let target = if criteria.contains("--target") { "--target 1.14.11" } else { "" };
    let inspection = scene.report(&format!("inspect {FILE} {target}"));
    assert!(inspection["advice"]["command"].as_str().is_none_or(|command| command.contains(target)));
    scene.follow(&inspection["advice"]);

    let count = |name: &str| scene.followed.iter().filter(|command| command.starts_with(name)).count();
    (count("snaptool prune"), count("snaptool repair"))
}

#[test]
#[ignore = "slow, so left to CI"]
fn every_suggested_command_does_what_was_reported() {
    let (mut with_prune, mut with_repair) = (0, 0);
    let all = combinations();
    for (seed, criteria) in all.iter().enumerate() {
        let (prunes, repairs) = follow_all_advice(criteria, seed as u64);
        with_prune += usize::from(prunes > 0);
        with_repair += usize::from(repairs > 0);
    }
    assert!(with_prune > all.len() / 2 && with_repair > all.len() / 2, "{with_prune} and {with_repair}");
}
