//! Times a boat round a course. The start and the finish are in Step, which a client runs at the same ticks as the
//! server, so a long round trip costs a racer no time.

use glam::Vec2;
use wakeline::Step;

use crate::{
    actors::{
        TICK_RATE,
        boat::Boat,
        controls::Controls,
        events::{self, Event},
        racer::Racer,
        terrain_of,
    },
    land::course::Course,
};

pub(crate) fn round_marks(racer: &mut Racer, step: &Step<Controls>) {
    let Some(boat) = step.get::<Boat>() else { return };
    let to_mark = Vec2::from(racer.mark - boat.at);
    let within = Course::MARK_RADIUS - to_mark.length();
    if within < 0.0 || racer.is_held(step.tick()) || racer.rounded >= Course::MARKS {
        return;
    }
    racer.rounded += 1;
    if racer.rounded == Course::MARKS {
        // It crossed the line part of the way through this tick, which parts boats that finish in the same one.
        let closing = boat.velocity.dot(to_mark.normalize_or_zero()) * step.dt();
        let early = (within / closing.max(1e-3)).min(1.0);
        let ticks = (step.tick() + 1 - racer.starts_at) as f32 - early;
        let millis = (ticks * 1000.0 / TICK_RATE as f32) as u32;
        events::from_step(step, Event::Finished { millis });
    } else if let Some(island) = terrain_of(step).island_in(racer.course) {
        racer.mark = Course::round(&island).marks()[usize::from(racer.rounded)];
    }
}
