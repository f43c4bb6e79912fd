// A list has at most 64 stages.
use gpu_ops::prelude::*;

macro_rules! five_times {
    ($($stage:ident)*) => {
        pipeline!(Long = <$($stage, $stage, $stage, $stage, $stage),*>);
    };
}

five_times!(A B C D E F G H I J K L M);

fn main() {}
