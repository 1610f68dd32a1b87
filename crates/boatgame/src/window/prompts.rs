//! What to tell the player about where they are and what the keys do.

use boatgame_rules::{
    Boat, Chart, Health, Tool, Walker, boat_in_reach, is_safe, landing, shovel_target,
};
use wakeline::View;

const KNOTS_PER_METRE_A_SECOND: f32 = 1.944;

pub struct Prompts {
    pub status: String,
    pub keys: String,
    pub urgent: Option<&'static str>,
}

impl Prompts {
    pub fn of(view: &View, has_mouse: bool) -> Self {
        let (me, chart) = (view.me(), Chart::new(view.seed(), view.ground()));
        let (status, keys, urgent) = match me
            .map(|me| (me, view.get::<Boat>(me), view.get::<Walker>(me)))
        {
            Some((_, Some(boat), _)) => (
                format!("{:.0} knots", boat.velocity.length() * KNOTS_PER_METRE_A_SECOND),
                "W A S D: sail    Space: fire    H: home",
                landing(&chart, boat).map(|_| "E: step ashore"),
            ),
            Some((me, _, Some(walker))) => {
                let (tool, keys) = match walker.tool {
                    Tool::Shovel => (
                        "Shovel",
                        "Left: dig    Right: build    Q: sling    Space: jump    C: crouch    H: home",
                    ),
                    Tool::Sling => {
                        ("Sling", "Left: shoot    Q: shovel    Space: jump    C: crouch    H: home")
                    }
                };
                let is_protected = walker.tool == Tool::Shovel
                    && walker.rest_ticks > 0
                    && aims_at_a_dock(&chart, walker);
                let boarding = || boat_in_reach(view, me).map(|_| "E: board your boat");
                (
                    tool.into(),
                    keys,
                    is_protected.then_some("The land around a dock is protected").or_else(boarding),
                )
            }
            _ => (
                "Spectating".into(),
                "W A S D: fly    Space, C: up, down    Shift: faster    Enter: take a boat",
                None,
            ),
        };
        let is_down = me.and_then(|me| view.get::<Health>(me)).is_some_and(|it| !it.is_alive());
        let safety = if me.is_some_and(|me| is_safe(view, view.seed(), me)) {
            ", safe near the dock"
        } else {
            ""
        };
        let mouse = if has_mouse { "Esc: free the mouse" } else { "Click: look around" };
        Self {
            status: status + safety,
            keys: format!("{keys}\n{mouse}    F3: inspector"),
            urgent: is_down.then_some("Back to the nearest dock...").or(urgent),
        }
    }
}

fn aims_at_a_dock(chart: &Chart, walker: &Walker) -> bool {
    shovel_target(chart, walker).is_some_and(|target| {
        let island = chart.terrain().island_at(target.point);
        island.is_some_and(|island| island.dock().protects(island.local(target.point)))
    })
}
