//! A benchmark as the JUnit XML that CI systems show as test results.

use std::{io, io::Write};

use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use super::bench::describe_gate;
use crate::{
    base::text::Safe,
    commands::bench::restore::{Benchmark, Measured},
    server::run::Failure,
};

/// XML has no way to write control characters or these two.
fn text(text: &str) -> String {
    Safe(text.as_bytes()).to_string().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn case<W: Write>(xml: &mut Writer<W>, result: &Measured) -> io::Result<()> {
    let attributes = [
        ("classname", "snaptool.bench.restore"),
        ("name", &text(&result.file.to_string())),
        ("time", &format!("{:.3}", result.seconds)),
    ];
    xml.create_element("testcase").with_attributes(attributes).write_inner_content(|xml| {
        let mut failures: Vec<String> = result.failure.iter().map(Failure::words).collect();
        failures.extend(result.gates.iter().filter(|gate| !gate.is_passed()).map(describe_gate));
        if !failures.is_empty() {
            let message = text(&failures.join("; "));
            xml.create_element("failure")
                .with_attribute(("message", message.as_str()))
                .write_text_content(BytesText::new(&message))?;
        }
        let mut figures = format!("peak_rss_bytes={}", result.peak_rss_bytes);
        if let Some(predicted) = result.predicted_peak_rss_bytes {
            figures += &format!(" predicted_peak_rss_bytes={predicted}");
        }
        xml.create_element("system-out").write_text_content(BytesText::new(&figures)).map(drop)
    })?;
    Ok(())
}

pub(crate) fn write(benchmark: &Benchmark, out: &mut impl Write) -> io::Result<()> {
    let results = &benchmark.results;
    let (tests, failures) =
        (results.len().to_string(), results.iter().filter(|result| !result.ok).count().to_string());
    let attributes = [("name", "snaptool bench restore"), ("tests", &tests), ("failures", &failures)];
    let mut xml = Writer::new_with_indent(&mut *out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(attributes).write_inner_content(|xml| {
        let cases = |xml: &mut Writer<_>| results.iter().try_for_each(|result| case(xml, result));
        xml.create_element("testsuite").with_attributes(attributes).write_inner_content(cases).map(drop)
    })?;
    writeln!(out)
}
