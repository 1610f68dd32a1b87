//! What two builds must agree on.

use xxhash_rust::xxh3::xxh3_64;

use super::{Audience, Delivery, Rules, checked::is_late};
use crate::{Input, Wire, grid::Space};

/// A hash of all that two builds must agree on, and a short one of each part, so that a refusal can say which differs.
#[derive(Wire, Clone, Debug, PartialEq)]
pub(crate) struct Fingerprint {
    whole: [u8; 8],
    #[wire(max_len = 224)]
    parts: Vec<u16>,
}

impl Fingerprint {
    pub(super) fn of(parts: &[String]) -> Self {
        Self {
            whole: xxh3_64(parts.join("\n").as_bytes()).to_le_bytes(),
            parts: parts.iter().map(|part| xxh3_64(part.as_bytes()) as u16).collect(),
        }
    }

    /// The index of the first part in which the other differs, as far as the short hashes tell.
    pub(super) fn first_difference(&self, other: &Self) -> Option<usize> {
        let same = self.parts.iter().zip(&other.parts).take_while(|(ours, theirs)| ours == theirs);
        (self != other).then(|| same.count())
    }
}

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
        let role = match rules.audience_of(element.type_id) {
            Audience::All => element.role.into(),
            Audience::Group => format!("group-only {}", element.role),
            Audience::Owner => format!("owner-only {}", element.role),
        };
        Some((role, &element.replicated.as_ref()?.1, lateness.unwrap_or(0)))
    });
    let fixed = rules.fixed.iter().map(|(_, schema, hash)| ("fixed data".into(), schema, *hash));
    let messages = rules.messages.iter().map(|message| {
        let role = if message.commands.is_empty() { "message" } else { "command" };
        (role.into(), &message.schema, u64::from(message.delivery == Delivery::Unreliable))
    });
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
