//! Checks that the server judges a press by the very picture that its player was looking at.

use std::{collections::VecDeque, time::Duration};

use crate::{
    client::Client,
    input::Input,
    limits::push_bounded,
    protocol::counter::Low,
    replication::{actor, mismatch::Mismatch, moment::Moment},
    server::Server,
    sim::audit::Audit,
    world::{ActorId, World},
};

/// How many presses on their way are followed. Older ones are not checked.
const MAX_PICTURES: usize = 16;

struct Picture {
    at: Duration,
    world: World,
    late: Vec<ActorId>,
    /// The number of the change of input that has its press, and the moment that the client claims for that.
    press: Option<(u64, Moment)>,
}

#[derive(Default)]
pub(super) struct RewindCheck(VecDeque<Picture>);

impl RewindCheck {
    /// Keeps the last view, as the player presses something at `at`.
    pub(super) fn keep_picture<I: Input>(&mut self, client: &Client<I>, at: Duration) {
        let Some([drawn, _]) = client.drawn_and_predicted() else { return };
        let late: Vec<_> = drawn.actors().filter(|&actor| client.is_drawn_late(actor)).collect();
        // A client whose caller draws only now and then may have moved on from its last view.
        if !late.is_empty() && client.is_view_current() {
            push_bounded(
                &mut self.0,
                MAX_PICTURES,
                Picture { at, world: drawn.clone(), late, press: None },
            );
        }
    }

    pub(super) fn press(&mut self, number: u64, at: Duration, seen: Option<Moment>) {
        if let Some(picture) = self.0.iter_mut().rfind(|picture| picture.at == at) {
            picture.press = seen.map(|seen| (number, seen));
        }
    }

    /// The server has applied a press, and judges it at `moment`. That may be later than was drawn if the link is not
    /// calm, because the server does not believe all that a client says.
    pub(super) fn compare<I: Input>(
        &mut self,
        server: &Server<I>,
        number: Low<12>,
        moment: Moment,
        is_calm: bool,
        audit: &mut Audit,
    ) -> Result<(), Mismatch> {
        let index =
            self.0.iter().position(|it| it.press.is_some_and(|(own, _)| Low::of(own) == number));
        let Some(Picture { world, late, press: Some((_, seen)), .. }) =
            index.and_then(|it| self.0.remove(it))
        else {
            return Ok(());
        };
        let rules = server.rules();
        if seen.parts_to(server.world().tick()) > rules.timing.rewind_parts()
            || (moment > seen && !is_calm)
        {
            return Ok(());
        }
        let (rewound, history) = server.rewound(moment);
        let original_of = |drawn| {
            rewound
                .resolve(world.net_id(drawn)?)
                .filter(|&original| history.covers(original, moment))
        };
        for &drawn in &late {
            if let Some(original) = original_of(drawn) {
                audit.rewinds_compared += 1;
                let shown = rules.kinds.iter().filter(|kind| kind.is_drawn());
                actor::compare(shown, (&world, drawn), (&rewound, original)).map_or(Ok(()), Err)?;
                let is_covered = |drawn| late.contains(&drawn) && original_of(drawn).is_some();
                if rules.locator.lineage(&world, drawn).all(is_covered)
                    && world.locate(drawn)
                        != history.locate(
                            server.world(),
                            original,
                            (moment, &rules.locator),
                            |_| false,
                        )
                {
                    let actor = world.net_id(drawn).expect("it was drawn");
                    return Err(Mismatch { actor, element: "Location".into(), field: "" });
                }
            }
        }
        Ok(())
    }
}
