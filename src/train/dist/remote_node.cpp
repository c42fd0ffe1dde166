#include "train/dist/remote_node.h"

#include "train/dist/node.h"

namespace shoal {
namespace {

class RemoteNode {
 public:
  RemoteNode(Transport& transport, const std::function<DeviceList()>& device_list,
             const TaskLoader& task_loader)
      : transport_(transport), device_list_(device_list), task_loader_(task_loader) {
    transport.listen([this](int /*rank*/, Transport::Event event, std::string text) {
      {
        const std::lock_guard lock(mutex_);
        inbox_.emplace_back(event, std::move(text));
      }
      arrived_.notify_one();
    });
  }
  ~RemoteNode() { transport_.listen(nullptr); }

  void run(const std::function<bool()>& is_stopped) {
    while (true) {
      std::unique_lock lock(mutex_);
      arrived_.wait_for(lock, std::chrono::milliseconds(20), [&] { return !inbox_.empty(); });
      auto inbox = std::exchange(inbox_, {});
      lock.unlock();
      for (auto& [event, text] : inbox) {
        if (event == Transport::Event::left) return;
        if (event == Transport::Event::lost) fail("rank 0, which leads the job, does not answer");
        take(std::move(text));
      }
      if (node_ && !has_stopped_ && is_stopped()) {
        has_stopped_ = true;
        tell({{Message::Kind::stop}});
      }
    }
  }

 private:
  void take(std::string text) {
    try {
      Message message;
      unpack(std::exchange(text, {}), message);
      if (message.is_awaited()) transport_.hurry();
      if (message.kind == Message::Kind::begin) return begin(message);
      if (message.kind == Message::Kind::finish) node_.reset();
      if (node_) node_->take(std::move(message));
    } catch (const std::exception& error) {
      node_.reset();
      tell({{Message::Kind::failed, 0, job_, pack(std::string(error.what()), false)}});
    }
  }

  void begin(const Message& message) {
    job_ = message.id;
    has_stopped_ = false;
    std::string label;
    double heartbeat_seconds = 0;
    bool seeks_cards = false;
    unpack(message.body, label, heartbeat_seconds, seeks_cards);
    if (label != transport_.label) {
      fail(
          "it runs {}, and rank 0 {}. All ranks work on one job; to give each a job of its own, "
          "set SHOAL_CLUSTER=off",
          transport_.label, label);
    }
    node_ = Node::open(device_list_(), seeks_cards, job_, heartbeat_seconds,
                       [this](const std::vector<Message>& messages) { tell(messages); });
    node_->task_loader = task_loader_;
  }

  void tell(const std::vector<Message>& messages) {
    if (!messages.empty()) transport_.send(0, std::make_shared<std::string>(pack(messages)));
  }

  Transport& transport_;
  const std::function<DeviceList()>& device_list_;
  const TaskLoader& task_loader_;
  Index job_ = 0;
  bool has_stopped_ = false;
  Node::Owner node_;

  std::mutex mutex_;  ///< For the rest.
  std::condition_variable arrived_;
  std::vector<std::pair<Transport::Event, std::string>> inbox_;
};

}  // namespace

void serve_coordinator(Transport& transport, const std::function<DeviceList()>& device_list,
                       const TaskLoader& task_loader, const std::function<bool()>& is_stopped) {
  RemoteNode(transport, device_list, task_loader).run(is_stopped);
}

}  // namespace shoal
