// Counted iteration. NVIDIA's optimiser turns the `Option` from `next` into selects before it finds
// the loop's length, and then neither unrolls nor keeps arrays in registers: ten times slower. So an
// iterator that knows its length also gives its items by position, and loops over it just count.
//
// A `for` loop counts up to `loop_len`, and asks `loop_item` each time. That gives `None` at the end,
// and `Some(None)` for an item that a filter dropped, so that filters keep their source's count.

// How freely `counted_at` may be used, given the effects of the closures inside.
const UNCOUNTED: u8 = 0;
const IN_ORDER: u8 = 1;
const EITHER_WAY: u8 = 2;
const AT_RANDOM: u8 = 3;

// For an adapter that ends early. Going backwards, it would first drop items.
fn cut_short(access: u8) -> u8 { if access == EITHER_WAY { IN_ORDER } else { access } }

// For one that drops items.
fn skipping(access: u8) -> u8 { if access == AT_RANDOM { access } else { UNCOUNTED } }
