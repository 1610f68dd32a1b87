//! Checks that an element which has come to rest is soon drawn with exactly its value.

use std::{collections::BTreeMap, mem, time::Duration};

use crate::{
    client::Client, input::Input, replication::mismatch::Mismatch, rules::rulebook::Rulebook,
    sim::problem::Problem, world::ActorId,
};

/// Half a second, and a drawn frame.
const PATIENCE: Duration = Duration::from_millis(550);

/// The elements that rest and are drawn otherwise, each with its encoding, and since which time and confirmed tick.
type Unsettled = BTreeMap<(ActorId, usize), (Option<Vec<u8>>, Duration, u64)>;

#[derive(Default)]
pub(super) struct PictureCheck(Unsettled);

impl PictureCheck {
    pub(super) fn check<I: Input>(
        &mut self,
        rules: &Rulebook<I>,
        (index, client): (usize, &Client<I>),
        now: Duration,
    ) -> Result<(), Problem> {
        let mut before = mem::take(&mut self.0);
        let Some([drawn, predicted]) = client.drawn_and_predicted().filter(|_| client.is_playing())
        else {
            return Ok(());
        };
        let confirmed = client.confirmed();
        let actors = confirmed.actors_and_globals();
        for actor in
            actors.filter(|&it| drawn.contains(it) && client.is_exact(it) && !client.is_gliding(it))
        {
            for kind in rules.kinds.iter().filter(|kind| kind.drawer.is_some()) {
                let Some(field) = kind.codec.compare((drawn, actor), (&confirmed, actor)) else {
                    continue;
                };
                if kind.codec.compare((predicted, actor), (&confirmed, actor)).is_some() {
                    continue;
                }
                let bytes = kind.codec.bytes(&confirmed, actor);
                let earlier =
                    before.remove(&(actor, kind.id.0)).filter(|(earlier, ..)| *earlier == bytes);
                let (bytes, mut since, tick) = earlier.unwrap_or((bytes, now, confirmed.tick()));
                // What is shown late has not come to rest until the picture has got that far.
                if client.late_moment().is_some_and(|moment| moment.tick() < tick) {
                    since = now;
                }
                if now > since + PATIENCE {
                    let net_id = confirmed.net_id(actor).expect("it is in the world");
                    let mismatch = Mismatch { actor: net_id, element: kind.codec.name(), field };
                    return Err(Problem::PictureUnsettled { client: index, mismatch });
                }
                self.0.insert((actor, kind.id.0), (bytes, since, tick));
            }
        }
        Ok(())
    }
}
