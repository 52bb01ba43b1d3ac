# How to look inside the containers that Ceph uses. Every spec, a user's too, can rely on these.
format: cephtrace-probes/1
types:
  - match: "std::__cxx11::basic_string<char,*"
    string: {data: _M_dataplus._M_p, length: _M_string_length, inline: true}
  - match: "std::basic_string_view<char,*"
    string: {data: _M_str, length: _M_len}
  - match: "std::vector<*"
    array: {data: _M_impl._M_start, end: _M_impl._M_finish}
  - match: "std::__cxx11::list<*"
    list:
      first: _M_impl._M_node._M_next
      end: "&_M_impl._M_node"
      next: _M_next
      previous: _M_prev
      element: _Tp
  - match: "std::map<*"
    tree: &tree
      first: _M_t._M_impl._M_header._M_left
      count: _M_t._M_impl._M_node_count
      element: _M_t::_Val
      top: _M_t._M_impl._M_header._M_parent
      end: "&_M_t._M_impl._M_header"
      left: _M_left
      right: _M_right
      parent: _M_parent
  - match: "std::set<*"
    tree: *tree
  - match: "std::unordered_map<*"
    list:
      first: _M_h._M_before_begin._M_nxt
      count: _M_h._M_element_count
      next: _M_nxt
      element: _M_h::_Value
  - match: "boost::container::small_vector<*"
    array: {data: m_holder.m_start, count: m_holder.m_size}
  - match: "boost::intrusive_ptr<*"
    pointer: px
  - match: "std::shared_ptr<*"
    pointer: _M_ptr
  - match: "ceph::buffer::*::list"
    list:
      first: _buffers._root.next
      end: "&_buffers._root"
      node: ceph::buffer::v15_2_0::ptr_node
      next: next
