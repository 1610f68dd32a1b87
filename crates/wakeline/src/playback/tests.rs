//! Replays that no recording would make, whose checksums hold.

use std::time::Duration;

use super::{MAX_MESSAGE_BYTES, MAX_MESSAGES, Replay};
use crate::{
    input::Stick,
    replay::format::{RecordedMessage, RecordedTick},
    rules::Rules,
    simulation::Simulation,
    stored::error::FileError,
};

/// One keyframe, and then this tick so many times.
fn open(tick: &RecordedTick, times: usize) -> Result<Replay<Stick>, FileError> {
    let rules = Rules::<Stick>::new("empty", 1);
    let mut game = Simulation::new(rules.clone(), 7).unwrap();
    game.record(Some(Duration::MAX));
    game.tick();
    let recording = game.recording().unwrap();
    (0..times).for_each(|_| recording.add_tick(tick));
    Replay::open(rules, recording.to_bytes())
}

#[test]
fn one_that_would_make_a_seek_play_over_a_minute_is_refused() {
    let (tick, minute) = (RecordedTick::default(), Duration::from_secs(60));
    assert_eq!(open(&tick, 3600).unwrap().duration(), minute);
    assert_eq!(open(&tick, 3601).err(), Some(FileError::Damaged));
}

#[test]
fn only_the_latest_messages_wait_to_be_taken() {
    for (len, kept) in [(0, MAX_MESSAGES), (MAX_MESSAGE_BYTES / 4, 4)] {
        let mut replay = open(&RecordedTick::default(), 0).unwrap();
        for message_type in 0..kept as u64 + 2 {
            let bytes = vec![0; len].into();
            replay.keep_message(RecordedMessage { message_type, recipients: None, bytes });
        }
        assert_eq!((replay.messages.len(), replay.messages[0].message_type), (kept, 2));
    }
}
