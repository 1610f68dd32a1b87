//! Gives quinn the owned buffers that it asks for, without an allocation for each packet.

use bytes::BytesMut;

/// One buffer, which is used again whenever quinn has let go of all that it was given.
pub(crate) struct Scratch {
    buffer: BytesMut,
    capacity: usize,
}

impl Scratch {
    /// A piece that quinn keeps holds on to the whole `capacity`, so that should be small.
    pub(crate) fn new(capacity: usize) -> Self {
        Self { buffer: BytesMut::new(), capacity }
    }

    pub(crate) fn copy(&mut self, prefix: &[u8], bytes: &[u8]) -> BytesMut {
        let len = prefix.len() + bytes.len();
        if len > self.capacity {
            return BytesMut::from(bytes::Bytes::from([prefix, bytes].concat()));
        }
        if !self.buffer.try_reclaim(len) {
            self.buffer = BytesMut::with_capacity(self.capacity);
        }
        self.buffer.extend_from_slice(prefix);
        self.buffer.extend_from_slice(bytes);
        self.buffer.split()
    }
}

#[test]
fn a_buffer_is_used_again_unless_a_piece_of_it_is_kept() {
    let mut scratch = Scratch::new(4);
    let first = scratch.copy(&[], &[1, 2, 3]).as_ptr();
    let kept = scratch.copy(&[4], &[5, 6]);
    assert_eq!(kept.as_ptr(), first);
    assert_eq!(scratch.copy(&[], &[7, 8, 9]), [7, 8, 9][..]);
    assert_eq!(scratch.copy(&[1], &[2, 3, 4, 5]), [1, 2, 3, 4, 5][..]);
    assert_eq!(kept, [4, 5, 6][..]);
}
