#pragma once

// A list whose copies share their items, so that a commit costs what it changes however large the
// manifest is. Items lie in pages of a few dozen. A copy takes one pointer per page, and a change
// copies one page and one item. Items never change their order.

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace starbit {

// Like a vector, each copy may be changed by one thread or read by many. An item keeps its address
// until it is erased or made mutable.
template <typename T>
class SharedList {
  using Items = std::vector<std::shared_ptr<T>>;
  struct Page {
    std::shared_ptr<Items> items;  // Never empty.
    size_t end;                    // The position after its last item.
  };

 public:
  class Iterator {
   public:
    // NOLINTBEGIN(readability-identifier-naming): the standard library's names.
    using iterator_category = std::forward_iterator_tag;
    using value_type = T;
    using difference_type = ptrdiff_t;
    using pointer = const T*;
    using reference = const T&;
    // NOLINTEND(readability-identifier-naming)

    Iterator() = default;
    explicit Iterator(const Page* page) : page_(page) {}

    friend bool operator==(const Iterator&, const Iterator&) = default;
    const T& operator*() const { return *(*page_->items)[item_]; }
    const T* operator->() const { return &**this; }
    Iterator& operator++() {
      if (++item_ == page_->items->size()) *this = Iterator(page_ + 1);
      return *this;
    }
    Iterator operator++(int) { return std::exchange(*this, ++Iterator(*this)); }

   private:
    const Page* page_ = nullptr;
    size_t item_ = 0;
  };

  SharedList() = default;
  SharedList(std::initializer_list<T> items) { Insert(0, {items.begin(), items.size()}); }
  explicit SharedList(std::span<const T> items) { Insert(0, items); }

  size_t size() const { return pages_.empty() ? 0 : pages_.back().end; }
  bool empty() const { return pages_.empty(); }
  Iterator begin() const { return Iterator(pages_.data()); }
  Iterator end() const { return Iterator(pages_.data() + pages_.size()); }

  const T& operator[](size_t position) const {
    const size_t page = PageOf(position);
    return *(*pages_[page].items)[position - BeginOf(page)];
  }

  // The result must not be changed once the list has been copied.
  T& Mutable(size_t position) {
    const size_t page = PageOf(position);
    return Unshare(Unshare(pages_[page].items)[position - BeginOf(page)]);
  }

  void Append(T item) { Insert(size(), std::move(item)); }

  void Insert(size_t position, T item) {
    if (position == size() && (empty() || pages_.back().items->size() >= kPageItems)) {
      pages_.push_back({std::make_shared<Items>(), position});
    }
    const size_t page = std::min(PageOf(position), pages_.size() - 1);
    Items& items = Unshare(pages_[page].items);
    items.insert(items.begin() + static_cast<ptrdiff_t>(position - BeginOf(page)),
                 std::make_shared<T>(std::move(item)));
    for (Page& later : std::span(pages_).subspan(page)) ++later.end;
    if (items.size() < 2 * kPageItems) return;
    const auto half = items.begin() + kPageItems;
    const Page front = {std::make_shared<Items>(items.begin(), half), BeginOf(page) + kPageItems};
    pages_.insert(pages_.begin() + static_cast<ptrdiff_t>(page), front);
    items.erase(items.begin(), half);
  }

  void Insert(size_t position, std::span<const T> items) {
    for (const T& item : items) Insert(position++, item);
  }

  void Erase(size_t position) {
    const size_t page = PageOf(position);
    Items& items = Unshare(pages_[page].items);
    items.erase(items.begin() + static_cast<ptrdiff_t>(position - BeginOf(page)));
    for (Page& later : std::span(pages_).subspan(page)) --later.end;
    if (items.empty()) pages_.erase(pages_.begin() + static_cast<ptrdiff_t>(page));
  }

  template <typename Predicate>
  void EraseIf(Predicate goes) {
    std::vector<size_t> positions;
    for (size_t position = 0; const T& item : *this) {
      if (goes(item)) positions.push_back(position);
      ++position;
    }
    for (; !positions.empty(); positions.pop_back()) Erase(positions.back());
  }

  // The positions, ascending, of the items that `other` does not share. It may hold equal ones.
  std::vector<size_t> NotSharedWith(const SharedList& other) const {
    std::vector<const T*> theirs;
    for (const size_t page : other.PagesNotIn(*this)) {
      for (const std::shared_ptr<T>& item : *other.pages_[page].items) theirs.push_back(item.get());
    }
    std::ranges::sort(theirs);
    std::vector<size_t> positions;
    for (const size_t page : PagesNotIn(other)) {
      for (size_t position = BeginOf(page); const std::shared_ptr<T>& item : *pages_[page].items) {
        if (!std::ranges::binary_search(theirs, item.get())) positions.push_back(position);
        ++position;
      }
    }
    return positions;
  }

 private:
  static constexpr size_t kPageItems = 64;

  template <typename Shared>
  static Shared& Unshare(std::shared_ptr<Shared>& shared) {
    if (shared.use_count() > 1) shared = std::make_shared<Shared>(*shared);
    return *shared;
  }

  size_t PageOf(size_t position) const {
    return std::ranges::upper_bound(pages_, position, {}, &Page::end) - pages_.begin();
  }
  size_t BeginOf(size_t page) const { return page == 0 ? 0 : pages_[page - 1].end; }

  std::vector<size_t> PagesNotIn(const SharedList& other) const {
    const auto [mine, same] =
        std::ranges::mismatch(pages_, other.pages_, {}, &Page::items, &Page::items);
    std::vector<const Items*> theirs;
    for (auto page = same; page != other.pages_.end(); ++page) theirs.push_back(page->items.get());
    std::ranges::sort(theirs);
    std::vector<size_t> pages;
    for (size_t page = mine - pages_.begin(); page < pages_.size(); ++page) {
      if (!std::ranges::binary_search(theirs, pages_[page].items.get())) pages.push_back(page);
    }
    return pages;
  }

  std::vector<Page> pages_;
};

}  // namespace starbit
