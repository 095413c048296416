//! The table of layouts. The random graphs have objects with layouts.

use sidle_abi::Layout;
use sidle_gc::Layouts;

#[test]
fn threads_that_meet_the_same_layouts_agree_on_their_numbers_while_the_table_grows() {
    let layouts = Layouts::default();
    let number = |index: u32| {
        let address = 4096 + 20 * index as usize;
        let layout = || Layout::read(0, |at| Some(if at == 0 { index } else { 0 })).unwrap();
        let number = layouts.find(address).or_else(|| layouts.add(address, layout())).unwrap();
        let entry = layouts.get(number).unwrap();
        assert_eq!((entry.address, entry.fixed_bytes), (address, index));
        number
    };
    let seen = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| Vec::from_iter((0..5000).map(number)))).map(|thread| thread.join().unwrap())
    });
    assert!(seen[0] == seen[1] && seen[1] == seen[2]);
    assert!(layouts.get(5000).is_some() && layouts.get(5001).is_none() && layouts.find(0).is_none());
}

#[test]
fn a_reserved_layout_is_found_only_once_it_is_published() {
    let layouts = Layouts::default();
    let number = layouts.reserve(4096, Layout::default()).unwrap();
    assert_eq!(layouts.find(4096), None);
    layouts.publish(number);
    assert_eq!(layouts.find(4096), Some(number));
}
