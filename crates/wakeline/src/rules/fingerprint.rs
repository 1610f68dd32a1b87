//! Lists all that two builds of a game must agree on, each part with the name that a refusal gives it.
//! Replays store the hashes of these texts, so a text must stay as it is for rules that have not changed.

use super::Rules;
use crate::{
    grid::Space,
    input::Input,
    replication::{audience::Audience, fingerprint::Part, message::Reliability},
};

pub(super) fn agreed_parts<I: Input>(rules: &Rules<I>, space: Option<Space>) -> Vec<Part> {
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
    if let Some(height) = rules.extras.layer_height {
        parts.push(("the layers".into(), format!("layers {height} {}", rules.layer_radius)));
    }
    if !rules.extras.hiders.is_empty() {
        parts.push(("whether actors are hidden".into(), "hiding".into()));
    }
    if rules.local_seats > 1 {
        parts.push(("the local seats".into(), format!("seats {}", rules.local_seats)));
    }
    let elements = rules.elements.iter().filter_map(|element| {
        let lateness =
            rules.is_shown_late(element.type_id).then_some(1 + rules.max_rewind.as_millis() as u64);
        let role = match rules.audience_of(element.type_id) {
            Audience::All => element.role.into(),
            Audience::Group => format!("group-only {}", element.role),
            Audience::Owner => format!("owner-only {}", element.role),
        };
        Some((role, &element.kind.as_ref()?.element.as_ref()?.1, lateness.unwrap_or(0)))
    });
    let fixed = rules.fixed.iter().map(|(_, schema, hash)| ("fixed data".into(), schema, *hash));
    let messages = rules.messages.iter().map(|message| {
        let role = if message.commands.is_empty() { "message" } else { "command" };
        let limit = message.limit.map_or(0, |limit| 1 + limit.min(u32::MAX as usize) as u64);
        (
            role.into(),
            &message.schema,
            limit << 1 | u64::from(message.reliability == Reliability::Unreliable),
        )
    });
    parts.extend(elements.chain(fixed).chain(messages).map(|(role, schema, hash)| {
        (
            format!("the {role} `{}`, or its place in the rules", schema.name()),
            format!("{role} {schema} {hash}"),
        )
    }));
    // Last, so that a build with more parts than this one differs here.
    parts.push(("how many types the rules register".into(), parts.len().to_string()));
    parts.into_iter().map(|(name, content)| Part { name, content }).collect()
}
