//! The README shows real output, and its commands solve each of the situations on a real server.

use std::fs;

use serde_json::json;

use crate::support::{Desk, consul::Consul, finish, length, project, sample, shell_blocks};

#[test]
fn it_shows_real_output() {
    let readme = fs::read_to_string(project("README.md")).unwrap();
    let examples: Vec<&str> = readme.split("$ cargo run -q -- ").skip(1).collect();
    assert!(!examples.is_empty());
    let desk = Desk::new();
    desk.put("testdata/churn.snap", fs::read(project("testdata/churn.snap")).unwrap());
    for example in examples {
        let (block, _) = example.split_once("```").unwrap();
        let (line, shown) = block.split_once('\n').unwrap();
        let printed = finish(desk.line(line).env("COLUMNS", "80"), None).exits(0).out;
        match shown.strip_suffix("[…]\n") {
            Some(start) => assert!(printed.starts_with(start), "{printed}"),
            None => assert_eq!(printed, shown),
        }
    }
}

#[cfg(target_os = "linux")]
mod situations {
    use super::*;

    fn follow(server: &Consul, lines: &[String]) {
        for line in lines {
            server.shell(line).exits(0);
        }
    }

    fn server_with_backup(name: &str) -> Option<Consul> {
        let server = Consul::start()?;
        server.desk.put("backup.snap", fs::read(sample(name)).unwrap());
        Some(server)
    }

    #[test]
    fn a_snapshot_that_is_too_large_restores_with_its_live_instances() {
        let Some(server) = server_with_backup("churn.snap") else { return };
        follow(&server, &shell_blocks("README.md", "The snapshot is too large")[0]);
        assert_eq!(length(&server.get("catalog/service/workflow-worker")), 20);
    }

    #[test]
    fn a_snapshot_that_will_not_load_restores_with_the_check_that_stopped_it() {
        let Some(server) = server_with_backup("v1.7.3/unrestorable-node-case.snap") else { return };
        let lines = &shell_blocks("README.md", "The snapshot will not load")[0];
        server.shell(&lines[0]).exits(1).says("check-node-mismatch");
        follow(&server, &lines[1..]);
        assert_eq!(server.get("health/node/web-host")[0]["CheckID"], "web-alive");
    }

    #[test]
    fn a_server_that_is_gone_comes_back_with_its_last_write() {
        let Some(mut server) = Consul::start() else { return };
        server.put("kv/last", json!(7));
        server.kill();
        follow(&server, &shell_blocks("README.md", "The servers are gone").concat());
        server.restart();
        server.wait_for_leader();
        assert_eq!(server.get("kv/last?raw&consistent"), 7);
    }

    #[test]
    #[ignore = "slow, so left to CI"]
    fn a_server_that_is_killed_for_memory_comes_back_with_its_last_write() {
        let Some(mut server) = Consul::start() else { return };
        server.restore(&fs::read(sample("churn.snap")).unwrap());
        server.put("kv/last", json!(7));
        server.kill();
        let lines = shell_blocks("README.md", "The servers are killed for memory at the start").concat();
        server
            .shell(&lines[0].replace("server0 server1 server2", "data"))
            .exits(0)
            .says("Rescued 1 directory");
        server.restart();
        server.wait_for_leader();
        assert_eq!(server.get("kv/last?raw&consistent"), 7);
    }

    #[test]
    fn something_that_was_deleted_comes_back_by_the_readme_and_by_the_runbook() {
        let Some(server) = Consul::start() else { return };
        server.put("kv/app/limit", json!(7));
        for page in ["README.md", "docs/outage.md"] {
            server.shell("rm -f plan.json; consul kv delete -recurse app/").exits(0);
            server.put("kv/later", json!(page));
            let lines = shell_blocks(page, "Something was deleted").concat();
            let entries = server.desk.run("log data --entries --op delete").lines();
            let index = entries.last().unwrap()["index"].to_string();
            server.shell(&lines[0]).exits(0).says("delete-tree").says(&index);
            let undoing: Vec<String> = lines[1..].iter().map(|line| line.replace("1706", &index)).collect();
            follow(&server, &undoing);
            assert_eq!((server.get("kv/app/limit?raw"), server.get("kv/later?raw")), (json!(7), json!(page)));
        }
    }
}
