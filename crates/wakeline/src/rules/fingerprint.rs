//! What two builds must agree on.

use super::{Rules, checked::is_late};
use crate::{Input, Wire, grid::Space};

/// A hash of each thing that two builds must agree on, so that a refusal can say which differs.
#[derive(Wire, Clone, Debug, PartialEq)]
pub(crate) struct Fingerprint(#[wire(max_len = 224)] pub(super) Vec<u32>);

/// Each thing that builds must agree on: its name in a refusal, and its content.
pub(super) fn agreed_parts<I: Input>(
    rules: &Rules<I>,
    space: Option<Space>,
) -> Vec<(String, String)> {
    let grid =
        space.zip(rules.grid).map(|(space, (_, radius))| format!("{} {radius}", space.describe()));
    let tags = rules.tags.schema.as_ref().map(|schema| format!("{schema} {}", rules.tags.local));
    let mut parts = vec![
        (format!("the game's name (`{}` there)", rules.name), rules.name.clone()),
        (format!("the rules' version ({} there)", rules.version), rules.version.to_string()),
        ("the tick rate".into(), format!("{} {}", rules.tick_rate, rules.ticks_per_frame)),
        ("the grid".into(), grid.unwrap_or_default()),
        (
            "the ground".into(),
            rules
                .ground
                .as_ref()
                .map(|it| format!("{} {} {}", it.schema, it.chunk_size, it.reach))
                .unwrap_or_default(),
        ),
        ("the input".into(), I::schema().to_string()),
        ("the tags".into(), tags.unwrap_or_default()),
    ];
    let elements = rules.elements.iter().filter_map(|element| {
        let lateness =
            is_late(rules, element.type_id).then_some(1 + rules.max_rewind.as_millis() as u64);
        Some((element.role, &element.replicated.as_ref()?.1, lateness.unwrap_or(0)))
    });
    let fixed = rules.fixed.iter().map(|(_, schema, hash)| ("fixed data", schema, *hash));
    let messages = rules.messages.iter().map(|(_, schema)| ("message", schema, 0));
    parts.extend(elements.chain(fixed).chain(messages).map(|(role, schema, hash)| {
        (
            format!("the {role} `{}`, or its place in the rules", schema.name()),
            format!("{role} {schema} {hash}"),
        )
    }));
    // Last, so that a build with more parts than this one differs here.
    parts.push(("how many types the rules register".into(), parts.len().to_string()));
    parts
}
